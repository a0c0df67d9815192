"""An agent of your own: TD3 (Fujimoto et al. 2018). The replay, hindsight, rewards and planner stay ours.

subgoal train maze-point --agent.kind td3:TD3
"""

from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
import optax

ADAM = optax.scale_by_adam()


def network(sizes, rng):
    shapes = pairwise(sizes)
    return [(np.float32(rng.normal(0, ins**-0.5, (ins, outs))), np.zeros(outs, np.float32)) for ins, outs in shapes]


def forward(layers, x):
    for weight, bias in layers[:-1]:
        x = (x @ weight + bias).clip(0)
    return x @ layers[-1][0] + layers[-1][1]


class TD3:
    def __init__(self, inputs, actions, settings, exploration=0.4, smoothing=0.2):
        self.inputs, self.actions, self.settings = inputs, actions, settings
        self.exploration, self.smoothing = exploration, smoothing
        self.learn = jax.jit(self._learn)

    def init(self, rng):
        hidden = [self.settings.width] * 2
        nets = {"actor": network([self.inputs, *hidden, self.actions], rng)}
        nets["critics"] = [network([self.inputs + self.actions, *hidden, 1], rng) for _ in range(2)]
        return {"nets": nets, "targets": nets, "moments": {name: ADAM.init(net) for name, net in nets.items()}}

    def act(self, state, features, noise):
        return np.tanh(forward(state["nets"]["actor"], features)) + self.exploration * noise

    def values(self, critics, features, action):
        inputs = jnp.concatenate([features, action], -1)
        return self.settings.value_scale * jnp.stack([forward(critic, inputs)[:, 0] for critic in critics])

    def critic_loss(self, critics, state, batch):
        noise = (self.smoothing * batch.next_noise).clip(-0.5, 0.5)
        action = (jnp.tanh(forward(state["targets"]["actor"], batch.next_features)) + noise).clip(-1, 1)
        value = self.values(state["targets"]["critics"], batch.next_features, action).min(0)
        target = batch.reward + self.settings.discount * batch.fading * jnp.where(batch.terminated, 0, value)
        return ((self.values(critics, batch.features, batch.action) - target) ** 2).mean()

    def actor_loss(self, actor, state, batch):
        raw = forward(actor, batch.features)  # kept small, or tanh saturates and learning stops
        return 0.05 * (raw**2).mean() - self.values(state["nets"]["critics"], batch.features, jnp.tanh(raw))[0].mean()

    def _learn(self, state, batches, decay):
        def descend(state, name, loss, batch):
            step, moments = ADAM.update(jax.grad(loss)(state["nets"][name], state, batch), state["moments"][name])
            net = optax.tree.add_scale(state["nets"][name], -decay * self.settings.learning_rate, step)
            return state | {"nets": state["nets"] | {name: net}, "moments": state["moments"] | {name: moments}}

        def cycle(state, pair):  # the actor learns half as often as the critics
            for batch in (jax.tree.map(lambda rows, n=n: rows[n], pair) for n in range(2)):
                state = descend(state, "critics", self.critic_loss, batch)
            state = descend(state, "actor", self.actor_loss, batch)
            targets = optax.incremental_update(state["nets"], state["targets"], 2 * self.settings.target_rate)
            return state | {"targets": targets}, None

        return jax.lax.scan(cycle, state, jax.tree.map(lambda rows: rows.reshape(-1, 2, *rows.shape[1:]), batches))[0]
