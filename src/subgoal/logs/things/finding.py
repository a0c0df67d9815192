"""Sorts an observation's numbers into the robot's, each thing's and flags, by what they do in the logs."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components

from subgoal.core.things import ABSENT, Things
from subgoal.logs.episodes import Logs
from subgoal.logs.things.holding import FAST, Hand, Hold
from subgoal.logs.things.presses import presses_of
from subgoal.logs.things.resting import Resting, resting_of
from subgoal.logs.things.turning import turns_of

MOST_NUMBERS = 12_000_000
"""Of the observations that things are found from."""
MOST_LEVELS = 8
MOST_CELLS = 64
"""A number that rests at no more values than this is on a grid, where the next cell is not near."""
NEAR = 1.5
"""In steps of the hand, how near to its goal a thing must be."""
FIXED_NEAR = 0.1
"""The share of its spread by which a goal may differ in a number that never moves."""
TOGETHER = 0.6
"""The share of its motion that a number has in common with the thing that it belongs to."""
APART = 0.2
"""Two numbers that follow the hand alike are of two things if this share of their motion differs."""
LAG_STEPS = 5
"""Two changes within a window of this length count as one motion."""


Place = dict[int, Hold]
"""The columns that say where a thing is."""


def find_things(
    logs: Logs, groups: Sequence[Sequence[int]] | None = None, robot: Sequence[int] = (), wanted: Sequence[int] = ()
) -> Things | None:
    """Returns None if nothing but the robot moves.

    `groups` and `robot` are columns that the user has sorted. Those that are `wanted` are never a thing's posture.
    """
    logs = logs.only(np.arange(logs.episodes) % (logs.observations.size // MOST_NUMBERS + 1) == 0)
    seen = logs.observations
    resting = _as_given(resting_of(logs), groups, robot)
    if not resting.lasting.any():
        return None
    found = _groups(seen, resting) if groups is None else [np.array(group) for group in groups]
    fixed = ~resting.moving.any(0)
    robots = np.setdiff1d(np.flatnonzero((~resting.slow | resting.own) & ~fixed), np.concatenate(found))
    centre, scale = seen.mean(0, float), np.where(np.ptp(seen, axis=0) > 0, seen.std(0, float), 1)
    hand = Hand(((seen[:, robots] - centre[robots]) / scale[robots]).astype(np.float32), logs.last)
    places, postures, flags = _sorted(seen, resting, found, hand, wanted)
    place_columns = np.full((len(places), hand.weights.shape[1]), ABSENT)
    near = np.where(
        fixed, np.maximum(FIXED_NEAR * seen.std(0), 1e-3 * (1 + abs(centre)) * ~seen.std(0).astype(bool)), 0
    )
    for own, place in zip(place_columns, places, strict=True):
        for column, hold in place.items():
            own[hold.axis] = column
            centre[column], scale[column], near[column] = hold.centre, hold.scale, NEAR * abs(hold.scale)
            if 1 < len(cells := np.unique(seen[~resting.moving[:, column], column])) <= MOST_CELLS:
                near[column] = min(near[column], 0.4 * np.diff(cells).min())
    axes = place_columns != ABSENT
    shapes = np.array([(axes == own).all(1).argmax() for own in axes], int)
    matched = _matched(seen, postures, shapes)
    columns = matched[matched != ABSENT]
    low, high = seen[:, columns].min(0).astype(float), seen[:, columns].max(0).astype(float)
    centre[columns], scale[columns] = (low + high) / 2, np.where(high > low, high - low, 2) / 2
    flag_columns, levels, presses = presses_of(logs, flags)
    near[flag_columns] = (levels[:, 1] - levels[:, 0]) / 2
    if not len(places) + len(presses):
        return None
    turns = turns_of(seen, robots, postures, [np.any(resting.moving[:, list(place)], axis=1) for place in places])
    return Things(
        centre=centre,
        scale=scale,
        still=resting.still,
        near=near,
        robot=robots,
        fixed=np.flatnonzero(fixed),
        context=np.flatnonzero(fixed & (np.ptp(seen, axis=0) > 10 * resting.still)),
        hand=hand.weights,
        place_columns=place_columns,
        posture_columns=matched,
        turn_columns=turns[0],
        turn_centres=turns[1],
        turn_scales=turns[2],
        shapes=shapes,
        flag_columns=flag_columns,
        levels=levels,
        presses=presses,
    )


def _as_given(resting: Resting, groups: Sequence[Sequence[int]] | None, robot: Sequence[int]) -> Resting:
    columns = np.arange(len(resting.slow))
    own = np.isin(columns, robot)
    lasting = resting.lasting if groups is None else np.isin(columns, np.concatenate([[], *groups]))
    return resting._replace(own=resting.own | own, slow=resting.slow & ~own, lasting=lasting & ~own)


def _groups(seen: np.ndarray, resting: Resting) -> list[np.ndarray]:
    """The columns that move together. One with two values stands alone, since a press may change several lamps."""
    binary = [column for column in np.flatnonzero(resting.lasting) if len(np.unique(seen[:, column])) == 2]
    columns = np.setdiff1d(np.flatnonzero(resting.slow), binary)
    moving = resting.moving[:, columns]
    lasting = resting.lasting[columns]
    at_once, about_then = (_shares(steps) for steps in (moving, maximum_filter1d(moving, LAG_STEPS, axis=0)))
    shares = np.where(np.outer(lasting, lasting), about_then, at_once)
    labels = connected_components(np.minimum(shares, shares.T) > TOGETHER)[1]
    return [columns[labels == label] for label in np.unique(labels[lasting])] + [np.array([flag]) for flag in binary]


def _shares(moving: np.ndarray) -> np.ndarray:
    """Of the steps in which one column moves, the share in which another does."""
    steps = moving.astype(np.float32)
    both = steps.T @ steps
    return both / both.diagonal()[:, None]


def _sorted(
    seen: np.ndarray, resting: Resting, groups: list[np.ndarray], hand: Hand, wanted: Sequence[int]
) -> tuple[list[Place], list[np.ndarray], list[int]]:
    """Returns each thing's place and posture, and the flags.

    A group that does not follow the hand belongs to the thing that moves when it does, as the turn of a cube does. If
    there is none, it is flags or else a thing of its own, such as a dial.
    """
    values = {column: len(np.unique(seen[:, column])) for column in np.concatenate(groups).tolist()}
    smooth = np.isin(np.arange(seen.shape[1]), [column for column in values if values[column] > 2])
    holds, groups = _held(seen, resting, groups, smooth, hand)
    things = [(place, group) for place, group in zip(holds, groups, strict=True) if place]
    astir = np.array([maximum_filter1d(resting.moving[:, list(place)].any(1), LAG_STEPS) for place, _ in things])
    flags = []
    for group in (group for place, group in zip(holds, groups, strict=True) if not place):
        shares = astir.reshape(-1, len(seen))[:, resting.moving[:, group].any(1)].mean(1)
        if shares.max(initial=0) > TOGETHER:
            place, members = things[shares.argmax()]
            things[shares.argmax()] = place, np.append(members, group)
        elif max(values[column] for column in group.tolist()) > MOST_LEVELS:
            things.append(({}, group))
        elif shares.sum() < TOGETHER:  # else things set it, as they do a pressure plate
            flags += group.tolist()
    for place, group in things:
        unheld = np.setdiff1d(np.intersect1d(group, wanted), list(place)) if place else group[resting.lasting[group]]
        for column in unheld.tolist():
            changes = abs(np.diff(seen[:, column]))[resting.moving[:-1, column]]
            step = min(np.quantile(changes, FAST), seen[:, column].std() / 5) if len(changes) else 1
            place[column] = Hold(hand.new_axis(), seen[:, column].mean(dtype=float), step)
    things.sort(key=lambda thing: min(thing[0]))
    return [place for place, _ in things], [np.setdiff1d(group, list(place)) for place, group in things], sorted(flags)


def _held(
    seen: np.ndarray, resting: Resting, groups: list[np.ndarray], smooth: np.ndarray, hand: Hand
) -> tuple[list[Place], list[np.ndarray]]:
    """Each group's numbers that follow the hand. One that follows it twice is two things: a tray and its load."""
    waiting, places, done = sorted(groups, key=len), [], []
    while waiting:
        group = waiting.pop()
        alone = ~np.delete(resting.moving, np.union1d(group, np.flatnonzero(~(smooth & resting.lasting))), 1).any(1)
        place: Place = {}
        for column in group[(smooth & (resting.lasting | resting.own))[group]].tolist():
            moving = resting.moving[:, column]
            hold = hand.hold(seen[:, column], moving & alone if (moving & alone).sum() > moving.sum() / 10 else moving)
            twin = next((other for other in place if hold and place[other].axis == hold.axis), None)
            if twin is not None and (resting.moving[:, twin] != moving).sum() > APART * moving.sum():
                agreeing = [(resting.moving[:, group] == resting.moving[:, [each]]).sum(0) for each in (column, twin)]
                nearer = agreeing[0] > agreeing[1]
                waiting += [group[nearer], group[~nearer]]
                break
            if hold and twin is None:
                place[column] = hold
        else:
            places.append(place)
            done.append(group)
    return places, done


def _matched(seen: np.ndarray, postures: list[np.ndarray], shapes: np.ndarray) -> np.ndarray:
    """Orders each thing's other columns as those of the fullest thing of its shape, by how they behave."""
    matched = np.full((len(postures), max(map(len, postures), default=0)), ABSENT)
    for thing, columns in enumerate(postures):
        model = max((postures[other] for other in np.flatnonzero(shapes == shapes[thing])), key=len)
        if len(columns):
            unlike = abs(_traits(seen, columns)[:, None] - _traits(seen, model)).mean(-1)
            unlike += 0.02 * abs(np.arange(len(columns))[:, None] - np.arange(len(model)))
            own, slots = linear_sum_assignment(unlike)
            matched[thing, slots] = columns[own]
    return matched


def _traits(seen: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Figures of each column that depend on no unit and no order: how it is spread, and what its square goes with."""
    values = seen[:, columns].astype(float)
    values = 2 * (values - values.min(0)) / (np.ptp(values, axis=0) + 1e-30) - 1
    plain, squares = ((rows - rows.mean(0)) / (rows.std(0) + 1e-30) for rows in (values, values**2))
    links = plain.T @ squares / len(values) * (1 - np.eye(len(columns)))
    spread = np.quantile(abs(values - np.median(values, 0)), [0.3, 0.5, 0.8], axis=0).T
    return np.column_stack([spread, links.max(0), links.min(0), links.max(1), links.min(1)])
