"""Three parties compute on arrays and tables, which none of the others sees.

One party may be curious, and all follow the protocol. Shapes and constants are public.
"""

from biprime._arrays import SecretArray, concatenate
from biprime._computation import Computation, where
from biprime._fixed_point import FixedArray
from biprime._residues import ModularArray, power
from biprime._study import Findings, Study
from biprime._tables import Clusters, kmeans, stats

__all__ = [
    "Clusters",
    "Computation",
    "Findings",
    "FixedArray",
    "ModularArray",
    "SecretArray",
    "Study",
    "concatenate",
    "kmeans",
    "power",
    "stats",
    "where",
]
