"""Logs of `toys.Field`, and each format that they can be written in."""

import csv
import warnings

import numpy as np
import pytest
import toys


def episodes_of(count=60, steps=30, noise=0.3, share=1.0):
    """A noisy robot that heads for its goal."""
    env, rng = toys.Field(limit=steps), np.random.default_rng(0)
    episodes = []
    for seed in range(count):
        seen, _ = env.reset(seed=10**6 + seed)
        observations, actions = [seen["observation"].copy()], []
        for _ in range(steps):
            move = (5 * (seen["desired_goal"] - seen["achieved_goal"])).clip(-0.8, 0.8) + rng.normal(0, noise, 2)
            actions.append(np.float32(share * move.clip(-1, 1) * [2.5, 20] + [2.5, -10]))
            seen = env.step(actions[-1])[0]
            observations.append(seen["observation"].copy())
        episodes.append({"observations": np.float32(observations), "actions": np.array(actions)})
    return episodes


def wandered(stops=lambda here, there, visited: False, free=lambda place: True, episodes=100, steps=200):
    """A robot that moves by 0.15 times its action on a floor of 10 by 10, and turns anew whenever it is stopped."""
    rng, found = np.random.default_rng(0), []
    for _ in range(episodes):
        places = np.tile(next(filter(free, rng.uniform(0, 10, (99, 2)))), (steps + 1, 1))
        actions, heading = rng.normal(0, 0.15, (steps, 2)), rng.uniform(0, 7)
        for step in range(steps):
            heading += rng.normal(0, 0.15)
            actions[step] = (actions[step] + [np.cos(heading), np.sin(heading)]).clip(-1, 1)
            there = places[step] + 0.15 * actions[step]
            if abs(there - 5).max() > 5 or stops(places[step], there, places[: step + 1]):
                there, heading = places[step], rng.uniform(0, 7)
            places[step + 1] = there
        found.append({"observations": places, "actions": actions})
    return found


def as_table(episodes):
    observations = np.concatenate([episode["observations"] for episode in episodes])
    ended = [np.pad(episode["actions"], ((0, 1), (0, 0)), constant_values=np.nan) for episode in episodes]
    table = {"episode": np.repeat(np.arange(len(episodes)), list(map(len, ended)))}
    for stem, values in ("obs", observations), ("action", np.concatenate(ended)):
        table |= {f"{stem}_{number}": column for number, column in enumerate(values.T)}
    return table


def write_npz(episodes, folder):
    observations = np.concatenate([episode["observations"] for episode in episodes])
    actions = np.concatenate([np.pad(episode["actions"], ((0, 1), (0, 0)), "edge") for episode in episodes])
    terminals = np.append(np.diff(as_table(episodes)["episode"]), 1)
    np.savez_compressed(folder / "logs.npz", observations=observations, actions=actions, terminals=terminals)
    return folder / "logs.npz"


def write_csv(episodes, folder):
    return write_table(as_table(episodes), folder)


def write_table(table, folder):
    rows = zip(*(np.where(np.isnan(column), "", column.astype(str)) for column in table.values()), strict=True)
    with (folder / "logs.csv").open("w", newline="") as file:
        csv.writer(file).writerows([table, *rows])
    return folder / "logs.csv"


def write_parquet(episodes, folder):
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table(as_table(episodes)), folder / "logs.parquet")
    return folder / "logs.parquet"


def write_minari(episodes, folder, **spaces):
    import minari
    from minari.data_collector import EpisodeBuffer

    env, buffers = toys.Field(), []
    for episode in episodes:
        no = [False] * len(episode["actions"])
        ends = {"rewards": [0.0] * len(no), "terminations": no, "truncations": [*no[1:], True]}
        buffers.append(EpisodeBuffer(**ends | episode))
    spaces = {"observation_space": env.observation_space["observation"], "action_space": env.action_space} | spaces
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        patch.setenv("MINARI_DATASETS_PATH", str(folder))
        minari.create_dataset_from_buffers("field-v0", buffers, **spaces)
    return folder / "field-v0"


WRITERS = write_npz, write_csv, write_parquet, write_minari
