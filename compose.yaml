# docker compose up --scale worker=4, then open http://127.0.0.1:8000/
# Ray runs whatever reaches its ports, so its network is internal and none of them is published.
services:
  head:
    build: .
    image: evoarena
    shm_size: 2gb
    networks: [cluster]
    volumes: [runs:/runs]
    environment:
      RUN: ${RUN:-tetris}
      TRAIN: ${TRAIN:-tetris --preset classic --minutes 60}
    command:
      - sh
      - -c
      - |
        ray start --head --port 6379 --num-cpus 1 --include-dashboard false || exit
        if [ -f "$$RUN/run.json" ]; then exec evoarena resume "$$RUN" --ray auto; fi
        exec evoarena run $$TRAIN --out "$$RUN" --ray auto
  worker:
    image: evoarena
    pull_policy: never
    shm_size: 2gb
    networks: [cluster]
    depends_on: [head]
    command: ray start --address head:6379 --num-cpus 1 --block
    deploy:
      replicas: 2
  viewer:
    image: evoarena
    pull_policy: never
    volumes: [runs:/runs:ro]
    depends_on: [head]
    restart: on-failure  # until the head has made the run's folder
    command: evoarena serve ${RUN:-tetris} --host 0.0.0.0 --port 8000
    ports: ["127.0.0.1:8000:8000"]
networks:
  cluster:
    internal: true
volumes:
  runs:
