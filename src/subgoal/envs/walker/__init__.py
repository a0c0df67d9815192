"""The walker on the stump tracks of Portelas et al. (2019). Only `physics` and what imports it need Box2D."""
