FROM python:3.11-slim
WORKDIR /app
COPY requirements.txt .
# PyPI's torch for Linux brings several GB of CUDA libraries, so the CPU build comes first.
RUN pip install --no-cache-dir --index-url https://download.pytorch.org/whl/cpu "$(grep ^torch== requirements.txt)" \
 && pip install --no-cache-dir -r requirements.txt ray==2.61.0
COPY . .
RUN pip install --no-cache-dir --no-deps . && useradd --create-home evoarena && install -d -o evoarena /runs
USER evoarena
WORKDIR /runs
# Without this file a Ray head asks cloud metadata services where it runs.
RUN echo '{}' > ~/ray_bootstrap_config.yaml
ENV RAY_USAGE_STATS_ENABLED=0
CMD ["evoarena", "--help"]
