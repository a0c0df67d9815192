"""The shapes of arrays that may be NumPy's or JAX's.

"..." stands for the axes of a batch. Only the type checker imports jaxtyping, so an export does without it.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jaxtyping import Bool, Float, Int

    Scalar = Float[Any, ""]
    Numbers = Float[Any, "..."]
    Flags = Bool[Any, "..."]

    Observations = Float[Any, "... observation"]
    Goals = Float[Any, "... goal"]
    Poses = Float[Any, "... pose"]
    Senses = Float[Any, "... sense"]
    Slots = Float[Any, "... slot"]
    Actions = Float[Any, "... action"]

    Features = Float[Any, "... feature"]
    Outputs = Float[Any, "... output"]
    Embeddings = Float[Any, "... embedding"]
    Matrices = Float[Any, "... input output"]

    Walls = Bool[Any, "row column"]
    CellNumbers = Int[Any, "... row column"]
    Directions = Float[Any, "ray robot"]
    Ranges = Float[Any, "robot ray"]
    LinkEnds = Float[Any, "2 link motion"]
    Coordinates = Float[Any, "pose 2 motion"]

    Points = Float[Any, "... 2"]
    Velocities = Float[Any, "... 2"]  # speed and turn rate
    DriveStates = Float[Any, "... 5"]  # x, y, heading, speed and turn rate
    MoverStates = Float[Any, "... 5"]  # x, y, the velocity along each, and the radius
else:

    def __getattr__(name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Any
