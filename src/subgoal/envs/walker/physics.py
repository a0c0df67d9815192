"""One episode of a walker in Box2D, with the motors, readings and reward of Gymnasium's BipedalWalker."""

import warnings
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from subgoal.envs.walker.bodies import PIXELS, Body
from subgoal.envs.walker.track import END, FINISH, GROUND, START, TERRAIN_STEP, Track, ranges

with warnings.catch_warnings():  # SWIG warns as it loads, and crashes if warnings are errors
    warnings.simplefilter("ignore", DeprecationWarning)
    import Box2D

Outcome = Literal["moving", "arrived", "fell", "timeout"]
RATE = 50
HIP_SPEED = 4.0
KNEE_SPEED = 6.0
HIP_DROP = 8 / PIXELS
PROGRESS_REWARD = 130 / PIXELS
TILT_COST = 5.0
FALL_REWARD = -100.0
OF_THE_ROBOT = {"categoryBits": 0x20, "maskBits": 1}
"""Its parts touch the ground, and not each other."""


class Touches(Box2D.b2ContactListener):
    """Counts the contacts of the parts that are numbered: the hull as 0, then the lower legs."""

    def __init__(self, parts: int) -> None:
        super().__init__()
        self.counts = [0] * parts
        self.fell = False

    def BeginContact(self, contact: Any) -> None:
        self._count(contact, 1)
        self.fell |= self.counts[0] > 0

    def EndContact(self, contact: Any) -> None:
        self._count(contact, -1)

    def _count(self, contact: Any, change: int) -> None:
        for fixture in (contact.fixtureA, contact.fixtureB):
            if (number := fixture.body.userData) is not None:
                self.counts[number] += change


class Walk:
    """Each has a world of its own, since a reused one would order its contacts by what came before."""

    def __init__(self, body: Body, track: Track, limit: int, rng: np.random.Generator, goal: float = FINISH) -> None:
        self.body, self.track, self.limit, self.goal = body, track, limit, goal
        self._touches = Touches(1 + body.joints // 2)
        self._world = Box2D.b2World(contactListener=self._touches)
        self._lay(track)
        self._build(body)
        self._hull.ApplyForceToCenter((rng.uniform(-5, 5), 0), True)
        self._speeds = [HIP_SPEED, KNEE_SPEED] * (body.joints // 2)
        self._advance([0.0] * body.joints)
        self.steps = 0
        self.total = 0.0
        self.outcome: Outcome = "moving"

    def step(self, action: Sequence[float]) -> tuple[float, float]:
        """Takes actions between −1 and 1. Returns the reward, and the part of it that is for tilt and effort."""
        x = self.place[0]
        tilt = abs(self.feeling[0])
        self._advance(action)
        self.steps += 1
        form = TILT_COST * (tilt - abs(self.feeling[0])) - self.body.effort * sum(map(abs, action))
        reward = PROGRESS_REWARD * (self.place[0] - x) + form
        if self._touches.fell or self.place[0] < 0:
            self.outcome = "fell"
            reward = FALL_REWARD
        elif self.place[0] >= self.goal:
            self.outcome = "arrived"
        elif self.steps >= self.limit:
            self.outcome = "timeout"
        self.total += reward
        return reward, form

    def outlines(self) -> list[np.ndarray]:
        """Of the legs' segments and then the hull."""
        return [
            np.array([tuple(part.transform * corner) for corner in part.fixtures[0].shape.vertices])
            for part in (*self._segments, self._hull)
        ]

    def _advance(self, action: Sequence[float]) -> None:
        """An action's sign picks the motor's direction, and its size the torque."""
        torque, hull = self.body.torque, self._hull
        for joint, speed, share in zip(self._joints, self._speeds, action, strict=True):
            joint.motorSpeed = speed if share > 0 else -speed if share < 0 else 0.0
            joint.maxMotorTorque = torque * abs(share)
        self._world.Step(1 / RATE, 180, 60)
        place, velocity = hull.position, hull.linearVelocity
        self.place = place.x, place.y
        self.feeling = [hull.angle, 2 * hull.angularVelocity / RATE, 6 * velocity.x / RATE, 4 * velocity.y / RATE]
        for hip, knee, touches in zip(self._joints[::2], self._joints[1::2], self._touches.counts[1:], strict=True):
            self.feeling += hip.angle, hip.speed / HIP_SPEED, knee.angle + 1, knee.speed / KNEE_SPEED, touches > 0

    def _lay(self, track: Track) -> None:
        ground = self._world.CreateStaticBody()
        half = TERRAIN_STEP / 2
        ground.CreateEdgeFixture(vertices=[(0, GROUND), (END, GROUND)], friction=2.5)
        stump = Box2D.b2FixtureDef(shape=(shape := Box2D.b2PolygonShape()), friction=2.5)
        for left, height in track.boxes.tolist():
            shape.SetAsBox(half, height / 2, (left + half, GROUND + height / 2), 0)
            ground.CreateFixture(stump)

    def _build(self, body: Body) -> None:
        """The legs start a little too high, as Gymnasium's do. The first step pulls the joints together."""
        world = self._world
        width, length = (size / PIXELS for size in body.leg)
        top = GROUND + 2 * length
        self._hull = world.CreateDynamicBody(position=(START, top), userData=0)
        corners = [(x / PIXELS, y / PIXELS) for x, y in body.hull]
        self._hull.CreatePolygonFixture(vertices=corners, density=5, friction=0.1, **OF_THE_ROBOT)
        self._segments: list[Any] = []
        self._joints: list[Any] = []
        for number, (hip, side) in enumerate(((hip, side) for hip in body.hips for side in (-1, 1)), 1):
            above = self._hull
            anchor = (hip, -HIP_DROP)
            for drop, breadth, (lower, upper) in ((0.5, width, (-0.8, 1.1)), (1.5, 0.8 * width, (-1.6, -0.1))):
                part = world.CreateDynamicBody(position=(START + hip, top - drop * length + HIP_DROP), angle=side / 20)
                part.CreatePolygonFixture(box=(breadth / 2, length / 2), density=1, **OF_THE_ROBOT)
                joint = Box2D.b2RevoluteJointDef(
                    bodyA=above, bodyB=part, localAnchorA=anchor, localAnchorB=(0, length / 2)
                )
                joint.enableMotor = True
                joint.enableLimit = True
                joint.lowerAngle = lower
                joint.upperAngle = upper
                self._joints.append(world.CreateJoint(joint))
                self._segments.append(part)
                above = part
                anchor = (0, -length / 2)
            above.userData = number


def observe(walks: Sequence[Walk]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each walk its readings and then its context, how far along it is, and its goal."""
    places = np.array([walk.place for walk in walks])
    contexts = np.array([walk.track[:2] for walk in walks])
    free = ranges(places, contexts[:, 1], np.array([walk.track.stumps for walk in walks]))
    observed = np.concatenate([[walk.feeling for walk in walks], free, contexts], 1)
    return observed, places[:, :1], np.array([[walk.goal] for walk in walks])
