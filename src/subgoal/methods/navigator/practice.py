"""The agent's practice. Motion and distances are differentiable, so a stretch of driving gives its cost's gradient.

Each function is for one robot.
"""

from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from subgoal.config.parts import NavigatorSettings
from subgoal.core.networks import MLP
from subgoal.core.shapes import Flags, Numbers
from subgoal.methods.navigator.worlds import CELLS, ROUTES, Worlds
from subgoal.navigation.chart import pitch_for
from subgoal.navigation.routes import Course
from subgoal.navigation.safety import HELD
from subgoal.navigation.shape import AIM, driven, length_of, placed_at, rotated, seen_from
from subgoal.navigation.steering import WATCHED, Steering

POSE_ERROR = 0.05
"""In metres, between the route and the world."""
JITTER = 0.004
"""Of the pose from which the robot sees."""
MOST_LAG = 0.9
"""The share of a step for which the last command may still hold. A known delay is driven out before the agent acts."""
MOVER_SHARE = 0.2
NO_MOVER = np.array([1e3, 1e3, 0, 0, 0], np.float32)
VELOCITY_ERROR = 0.08
"""With which a mover is seen, in m/s."""
SPARE = 0.035
"""In metres, how much more room than the safety check's the agent learns to keep."""
TURNING_SECONDS = 0.4
"""A turn is judged by the heading that it leads to so soon. Through a whole stretch, the long way round would do."""
NUDGE = 0.06
"""It pays for facing what so short a move would touch. Otherwise nothing would turn a robot that has stopped."""
PERSONAL_SPACE = 0.3
LARGEST_SLOPE = 30.0


class Robot(NamedTuple):
    world: jax.Array
    route: jax.Array
    pose: jax.Array
    command: jax.Array
    along: jax.Array
    shift: jax.Array  # of the route
    lag: jax.Array
    movers: jax.Array
    over: jax.Array


class Record(NamedTuple):
    """Of a step."""

    live: Flags
    cost: Numbers  # in steps, with the step itself
    progress: Numbers  # in steps at full speed
    gap: Numbers  # beside the robot's width
    plain: Flags  # it faces its way and nothing moves near it, so the cost is the passage's
    contact: Flags
    roughness: Numbers


@jax.custom_vjp
def clip_gradient(state: jax.Array) -> jax.Array:
    """Bounds the gradient that passes back through a step. A robot on a knife's edge would drown all the others."""
    return state


def _clipped(_: None, slope: jax.Array) -> tuple[jax.Array]:
    return (slope * LARGEST_SLOPE / jnp.maximum(jnp.linalg.norm(slope), LARGEST_SLOPE),)


clip_gradient.defvjp(lambda state: (state, None), _clipped)


def hinge(shortfall: jax.Array) -> jax.Array:
    """Square up to 1, and straight beyond."""
    return shortfall.clip(0, 1) ** 2 + 2 * jnp.maximum(shortfall - 1, 0)


@dataclass(frozen=True, eq=False)
class Practice:
    settings: NavigatorSettings
    steering: Steering

    def started(self, worlds: Worlds, key: jax.Array) -> Robot:
        """Somewhere on a route: at rest and facing any way, or moving as if the route had just changed."""
        keys = iter(jax.random.split(key, 6))
        world, route = jax.random.randint(next(keys), (2,), 0, np.array([len(worlds.nearest), ROUTES]))
        course = self._course(worlds, world, route)
        where, resting, speed, lag, shifted = jax.random.uniform(next(keys), (5,))
        along = jnp.maximum(1.2 * where - 0.3, 0) * course.length
        place, onward = course.at(along + np.array([0, self.steering.stride], np.float32))
        gap = self._room(worlds, world, place) - self.steering.shape.half_width
        roomy = (gap / (self.steering.shape.outer - self.steering.shape.half_width + 0.02)).clip(0, 1) ** 4
        turn = jax.random.uniform(next(keys), minval=-1, maxval=1) * jnp.where(resting < 0.3, np.pi, 0.8) * roomy
        heading = jnp.arctan2(*(onward - place)[::-1]) + turn
        speed = jnp.where(resting < 0.3, 0, speed * (gap / 0.5).clip(0, 1)) * self.steering.limits[0]
        shift = jax.random.normal(next(keys), (2,)) * POSE_ERROR * shifted
        movers = jnp.tile(NO_MOVER, (WATCHED, 1))
        command = jnp.stack([speed, 0.0])
        return Robot(
            world, route, jnp.append(place, heading), command, along, shift, MOST_LAG * lag, movers, jnp.array(False)
        )

    def renewed(self, worlds: Worlds, robot: Robot, key: jax.Array) -> Robot:
        """Between stretches. A robot may start anew, and a mover that has gone by may give way to another."""
        start, chance, mover = jax.random.split(key, 3)
        halted = robot.command[0] < 0.15 * self.steering.limits[0]  # or those in a dead end would fill the batch
        again = robot.over | (jax.random.uniform(chance) < jnp.where(halted, 0.5, 0.1))
        robot = jax.tree.map(lambda new, old: jnp.where(again, new, old), self.started(worlds, start), robot)
        movers = jax.vmap(lambda key: self._mover(worlds, robot, key))(jax.random.split(mover, WATCHED))
        gone = self.steering.beside(robot.movers, robot.pose[:2]) > self.steering.far + 0.5
        return robot._replace(movers=jnp.where(gone[:, None], movers, robot.movers))

    def step(
        self, net: MLP, worlds: Worlds, robot: Robot, noise: jax.Array, allowed: jax.Array
    ) -> tuple[Robot, tuple[jax.Array, Record]]:
        """The robot a tick later, its loss, and what happened. The noise is nine standard normal numbers."""
        steering = self.steering
        stride = steering.settings.speed * steering.tick
        units = np.array([stride, stride, 0.2, *steering.limits], np.float32)
        pose, last = jnp.split(units * clip_gradient(jnp.append(robot.pose, robot.command) / units), [3])
        course = self._course(worlds, robot.world, robot.route)
        waypoints = course.at(robot.along + steering.ahead) + robot.shift
        watched = robot.movers.at[:, 2:4].add(VELOCITY_ERROR * noise[5:].reshape(WATCHED, 2))
        outputs = net(
            steering.view(pose + JITTER * noise[:3], last, waypoints, watched, partial(self._distances, worlds, robot))
        )
        wish = steering.wish(outputs)
        wish += jax.lax.stop_gradient(wish.clip(np.array([0, -1]), 1) - wish)
        left = jax.lax.stop_gradient(steering.left(course, robot.along, pose[:2] - robot.shift))
        change = steering.change(
            last, wish, jax.lax.stop_gradient(steering.fastest(pose, course.points[-1] + robot.shift, left))
        )
        command = last + change
        moved = driven(pose, (command - robot.lag * change) * (1 + steering.settings.noise * noise[3:5]), steering.tick)

        aim = jax.lax.stop_gradient(self._aim(worlds, robot, waypoints))
        progress = (length_of(aim - pose[:2]) - length_of(aim - moved[:2])) / stride
        forwards, leftwards = seen_from(jax.lax.stop_gradient(pose), aim)
        askew = abs(jnp.arctan2(leftwards, forwards) - TURNING_SECONDS * command[1])
        gaps = self._gaps(worlds, robot.world, pose, moved, command)
        nearness = self._for_obstacles(gaps, command) + self._for_movers(robot.movers, moved[:2])
        charges = self.settings.caution * nearness + self.settings.smoothness * self._for_roughness(change)
        gain = progress + 0.1 * jnp.log(0.05 + jnp.maximum(progress, 0))  # a crawl is worth much more than a standstill
        loss = charges - gain + hinge(askew - 0.5) + 0.02 * hinge(abs(outputs) - 2.5).sum()

        live = ~robot.over & allowed
        contact = gaps[0] < -0.005
        along = course.advanced(robot.along, jax.lax.stop_gradient(moved[:2]) - robot.shift, steering.stride)
        astray = length_of(course.at(along) - moved[:2]) > steering.far
        over = robot.over | contact | astray | (left < AIM * steering.settings.tolerance)
        movers = robot.movers.at[:, :2].add(robot.movers[:, 2:4] * steering.tick)
        gap = self._room(worlds, robot.world, moved[:2]) - steering.shape.half_width
        plain = (askew < 1) & (jnp.minimum(steering.beside(movers, moved[:2]).min(), left) > steering.far)
        record = Record(live, 1 + charges, progress, gap, plain & live, contact & live, abs(change[1]) / steering.tick)
        pose = jnp.where(robot.over, pose, moved)
        return robot._replace(pose=pose, command=command, along=along, movers=movers, over=over), (
            jnp.where(live, loss, 0),
            record,
        )

    def _gaps(
        self, worlds: Worlds, world: jax.Array, pose: jax.Array, moved: jax.Array, command: jax.Array
    ) -> jax.Array:
        """Where it has got to, halfway to a stop, at the stop, and after a nudge."""
        seconds = self.steering.stopping(command, HELD * self.steering.tick) * np.array([0.5, 1])
        nudged = driven(jnp.append(jax.lax.stop_gradient(moved[:2]), moved[2]), jnp.array([NUDGE, 0]), 1.0)
        poses = jnp.concatenate([moved[None], driven(pose, command[None], seconds), nudged[None]])
        centres, radii = self.steering.shape.discs
        return (self._room(worlds, world, placed_at(poses[:, None], centres)) - radii).min(1)

    def _for_obstacles(self, gaps: jax.Array, command: jax.Array) -> jax.Array:
        """The charge is for each metre, and not for each second, or the agent would stop before a narrow door."""
        steering = self.steering
        speed, turn_rate = command / steering.limits
        effort = speed + (0.3 * abs(turn_rate) if len(steering.shape.corners) else 0)
        cramped = hinge((steering.margin(command[0]) + SPARE - gaps[:3]) / SPARE).mean()
        uneasy = hinge(1 - gaps[0] / (0.2 + 0.15 * steering.settings.speed))
        return effort * (cramped + 0.15 * (1 + effort) * uneasy) + 0.1 * hinge(1 - gaps[3] / SPARE)

    def _for_movers(self, movers: jax.Array, place: jax.Array) -> jax.Array:
        in_the_way = hinge(1 - self.steering.beside(movers, place) / PERSONAL_SPACE)
        gaps = length_of(movers[:, :2] - place) - movers[:, 4] - self.steering.shape.outer
        return (0.5 * in_the_way + 3 * hinge(1 - gaps / PERSONAL_SPACE)).sum()

    def _for_roughness(self, change: jax.Array) -> jax.Array:
        speeding, turning = jnp.sqrt((change / self.steering.limits / self.steering.tick) ** 2 + 0.02**2)
        return 0.03 * speeding + 0.01 * speeding**2 + 0.25 * turning + 0.1 * turning**2

    def _distances(self, worlds: Worlds, robot: Robot, places: jax.Array) -> jax.Array:
        to_movers = (length_of(places[..., None, :] - robot.movers[:, :2]) - robot.movers[:, 4]).min(-1)
        return jnp.minimum(self._room(worlds, robot.world, places), abs(to_movers))

    def _aim(self, worlds: Worlds, robot: Robot, waypoints: jax.Array) -> jax.Array:
        """The furthest waypoint that is in sight. Towards it the route's end gets nearer fastest."""
        place = robot.pose[:2]
        ways = waypoints[1:] - place
        passed = place + np.linspace(0.2, 1, 5)[:, None, None] * ways
        room = self._room(worlds, robot.world, passed)
        wanted = jnp.minimum(
            jnp.minimum(room[-1], self._room(worlds, robot.world, place)) - 0.01, self.steering.shape.half_width + 0.15
        )
        in_sight = jnp.cumprod((room.min(0) >= wanted)[1:]).sum()
        return waypoints[1 + in_sight]

    def _mover(self, worlds: Worlds, robot: Robot, key: jax.Array) -> jax.Array:
        """One that will cross the route at about the time when the robot gets there, or none."""
        present, seconds, share, angle, speed, radius = jax.random.uniform(key, (6,))
        seconds = 2 + 4 * seconds
        ahead = self.steering.limits[0] * seconds * (0.3 + 0.9 * share)
        crossing = self._course(worlds, robot.world, robot.route).at(robot.along + ahead)
        velocity = rotated(jnp.stack([0.2 + 1.1 * speed, 0.0]), 2 * np.pi * angle)
        mover = jnp.concatenate([crossing - seconds * velocity, velocity, 0.12 + 0.25 * radius[None]])
        fair = length_of(mover[:2] - robot.pose[:2]) > self.steering.shape.outer + 1
        return jnp.where(fair & (present < MOVER_SHARE), mover, NO_MOVER)

    def _course(self, worlds: Worlds, world: jax.Array, route: jax.Array) -> Course:
        return Course(*(part[world, route] for part in worlds.courses))

    def _room(self, worlds: Worlds, world: jax.Array, places: jax.Array) -> jax.Array:
        """The distance to the nearest face. It is one of those that are nearest to the corners of the place's cell."""
        cell = pitch_for(self.steering.shape.half_width)
        x, y = (places[..., axis] / cell for axis in (0, 1))
        row, column = (part.clip(0, CELLS - 1).astype(jnp.int32) for part in (y, x))
        corner = (world * (CELLS + 1) + row) * (CELLS + 1) + column
        faces = [
            worlds.nearest.ravel().at[corner + step].get(mode="promise_in_bounds", wrap_negative_indices=False)
            for step in (0, 1, CELLS + 1, CELLS + 2)
        ]
        squares = [(x - (face & 255)) ** 2 + (y - (face >> 8)) ** 2 for face in faces]
        return cell * jnp.sqrt(reduce(jnp.minimum, squares) + 1e-6)
