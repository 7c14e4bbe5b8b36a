"""An unmodified Stable-Baselines3 agent learns Snake. Needs `pip install stable-baselines3`."""

import gymnasium
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import evoarena  # noqa: F401  (registers the environments)


def mean_length(agent, episodes=50):
    env, lengths = gymnasium.make("evoarena/Snake-v0"), []
    for episode in range(episodes):
        (observation, info), over = env.reset(seed=10_000 + episode), False
        while not over:
            observation, _, terminated, truncated, info = env.step(agent.predict(observation, deterministic=True)[0])
            over = terminated or truncated
        lengths.append(info["length"])
    return sum(lengths) / episodes


if __name__ == "__main__":
    for seed in (1, 2, 3):
        agent = PPO("MlpPolicy", make_vec_env("evoarena/Snake-v0", 8, seed), n_steps=256, batch_size=256, seed=seed)
        before = mean_length(agent)
        print(f"seed {seed}: mean length {before:.1f} before, {mean_length(agent.learn(60_000)):.1f} after")
