"""Pictures of the walker."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from subgoal.envs.colours import ROBOT, WAYPOINT
from subgoal.envs.drawing import legend, mark_ends, outcome, saved
from subgoal.envs.family import EvalOptions, History
from subgoal.envs.walker.environment import SHOWN, WalkerEnvironment
from subgoal.envs.walker.physics import RATE, observe
from subgoal.envs.walker.render import STUMP, frame
from subgoal.envs.walker.track import END, TERRAIN_STEP, TEST_HEIGHTS, TEST_SPACINGS
from subgoal.policy.policy import Policy

STEPS_A_FRAME = 4


def mastery(shares: list[list[float]]) -> Figure:
    figure = Figure((8.4, 3.9), layout="constrained")
    grid = np.transpose(shares)
    axes = figure.subplots()
    image = axes.imshow(grid, origin="lower", cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(grid):
        axes.text(column, row, f"{share:.0%}", ha="center", va="center", color="white" if share > 0.5 else "#555555")
    axes.set_xticks(range(len(TEST_HEIGHTS)), map(str, TEST_HEIGHTS))
    axes.set_yticks(range(len(TEST_SPACINGS)), map(str, TEST_SPACINGS))
    axes.set(xlabel="mean stump height, in terrain steps", ylabel="spacing, in world units")
    axes.set_title(f"{grid.mean():.1%} of the test tracks mastered")
    figure.colorbar(image, format=PercentFormatter(1), shrink=0.8)
    return figure


def subgoals(environment: WalkerEnvironment, policy: Policy) -> Figure:
    """The first plan on tracks of rising height, and how far the walker came. Heights are drawn three times over."""
    figure = Figure((10.4, 6.2), layout="constrained")
    for axes, pair, episode in zip(
        figure.subplots(len(SHOWN), sharex=True), SHOWN, environment.demonstrate(policy), strict=True
    ):
        waypoints = policy.plan(episode.start, episode.goal).waypoints[1:-1, 0]
        axes.bar(
            *environment.simulator.walk(*pair, environment.config.seed_of_test(0)).track.boxes.T,
            TERRAIN_STEP,
            align="edge",
            color=STUMP,
        )
        axes.plot(episode.states[[0, -1], 0], [1.7, 1.7], color=ROBOT, linewidth=2.5)
        axes.plot(waypoints, np.full(len(waypoints), 2.2), "v", color=WAYPOINT, markersize=5)
        mark_ends(axes, np.array([episode.start[0], 1.7]), np.array([episode.goal[0], 1.7]))
        track = "height {:g}, spacing {:g}".format(*pair)
        result = f"{outcome(episode)}, reward {episode.total_reward:.0f}"
        axes.set_title(f"{track}: {len(waypoints)} sub-goals; {result}", fontsize=10, loc="left")
        axes.set(xlim=(0, END), ylim=(0, 2.6), yticks=[], aspect=3)
        axes.spines[["top", "right", "left"]].set_visible(False)
    figure.axes[-1].set_xlabel("along the track, in world units")
    keys = (
        Line2D([], [], color=ROBOT, label="walked"),
        Line2D([], [], color=WAYPOINT, ls="", marker="v", label="sub-goal"),
    )
    legend(figure, *keys)
    return figure


def write_video(path: Path, environment: WalkerEnvironment, policy: Policy) -> None:
    """One episode in real time, on the example's track."""
    walk = environment.simulator.walk(*environment.example.start[1:], environment.config.seed_of_test(0))
    follower = policy.follower(1)
    waypoints = policy.plan(*environment.example).waypoints[1:-1]
    frames = []
    while walk.outcome == "moving":
        walk.step(follower.act(environment.adapter.encode(*observe([walk])), np.ones(1, bool))[0].tolist())
        if walk.steps % STEPS_A_FRAME == 0 or walk.outcome != "moving":
            frames.append(frame(walk, waypoints).quantize(16))
    milliseconds = [1000 * STEPS_A_FRAME // RATE] * (len(frames) - 1) + [1500]
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=milliseconds, loop=0)


def draw_walker(environment: WalkerEnvironment, policy: Policy, history: History, folder: Path) -> list[Path]:
    results = history.results or environment.summary(environment.test(policy, EvalOptions()), final=False)
    return saved({"mastery.png": mastery(results["mastery"]), "subgoals.png": subgoals(environment, policy)}, folder)
