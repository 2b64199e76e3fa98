"""The Python Array API standard as fused GLSL kernels, on any GPU with an OpenGL driver."""

import importlib as _importlib

from glarray import emath, fft, interop, lib, linalg, nn, random, special
from glarray._api import aliases as _aliases
from glarray._api import attributes as _attributes
from glarray._api import closeness as _closeness
from glarray._api import configuration as _configuration
from glarray._api import constants as _constants
from glarray._api import creation as _creation
from glarray._api import custom_kernels as _custom_kernels
from glarray._api import data_types as _data_types
from glarray._api import elementwise as _elementwise
from glarray._api import evaluation as _evaluation
from glarray._api import exchange as _exchange
from glarray._api import grids as _grids
from glarray._api import indexing as _indexing
from glarray._api import inspection as _inspection
from glarray._api import joining as _joining
from glarray._api import manipulation as _manipulation
from glarray._api import memory as _memory
from glarray._api import number_parts as _number_parts
from glarray._api import padding as _padding
from glarray._api import profiling as _profiling
from glarray._api import searching as _searching
from glarray._api import sets as _sets
from glarray._api import signals as _signals
from glarray._api import sorting as _sorting
from glarray._api.aliases import *
from glarray._api.array import Array
from glarray._api.attributes import *
from glarray._api.closeness import *
from glarray._api.configuration import *
from glarray._api.constants import *
from glarray._api.creation import *
from glarray._api.custom_kernels import *
from glarray._api.data_types import *
from glarray._api.elementwise import *
from glarray._api.evaluation import *
from glarray._api.exchange import *
from glarray._api.grids import *
from glarray._api.indexing import *
from glarray._api.inspection import *
from glarray._api.joining import *
from glarray._api.linalg import contractions as _contractions
from glarray._api.linalg import diagonals as _diagonals
from glarray._api.linalg import einsum as _einsum
from glarray._api.linalg.contractions import *
from glarray._api.linalg.diagonals import *
from glarray._api.linalg.einsum import *
from glarray._api.manipulation import *
from glarray._api.memory import *
from glarray._api.number_parts import *
from glarray._api.padding import *
from glarray._api.profiling import *
from glarray._api.searching import *
from glarray._api.sets import *
from glarray._api.signals import *
from glarray._api.sorting import *
from glarray._api.statistics import cumulative as _cumulative
from glarray._api.statistics import histograms as _histograms
from glarray._api.statistics import moments as _moments
from glarray._api.statistics import nan_reductions as _nan_reductions
from glarray._api.statistics import quantiles as _quantiles
from glarray._api.statistics import reductions as _reductions
from glarray._api.statistics.cumulative import *
from glarray._api.statistics.histograms import *
from glarray._api.statistics.moments import *
from glarray._api.statistics.nan_reductions import *
from glarray._api.statistics.quantiles import *
from glarray._api.statistics.reductions import *
from glarray._compile import function as _compiling
from glarray._compile.function import *
from glarray._composed import absent as _absent
from glarray._composed import bits as _bits
from glarray._composed import building as _building
from glarray._composed import calculus as _calculus
from glarray._composed import choosing as _choosing
from glarray._composed import describing as _describing
from glarray._composed import editing as _editing
from glarray._composed import files as _files
from glarray._composed import index_tricks as _index_tricks
from glarray._composed import joint_histograms as _joint_histograms
from glarray._composed import mapping as _mapping
from glarray._composed import methods as _methods  # noqa: F401 - it binds them
from glarray._composed import nan_order as _nan_order
from glarray._composed import numpys_own as _numpys_own
from glarray._composed import polynomials as _polynomials
from glarray._composed import predicates as _predicates
from glarray._composed import set_algebra as _set_algebra
from glarray._composed import vector_products as _vector_products
from glarray._composed import windows as _windows
from glarray._composed import writing as _writing
from glarray._composed.bits import *
from glarray._composed.building import *
from glarray._composed.calculus import *
from glarray._composed.choosing import *
from glarray._composed.describing import *
from glarray._composed.editing import *
from glarray._composed.files import *
from glarray._composed.index_tricks import *
from glarray._composed.joint_histograms import *
from glarray._composed.mapping import *
from glarray._composed.nan_order import *
from glarray._composed.numpys_own import *
from glarray._composed.polynomials import *
from glarray._composed.predicates import *
from glarray._composed.set_algebra import *
from glarray._composed.vector_products import *
from glarray._composed.windows import *
from glarray._composed.writing import *

__version__ = "0.2.0"

# Each module lists its own public names.
__all__ = ["Array", "emath", "fft", "interop", "lib", "linalg", "nn", "random", "special"]
__all__ += _attributes.__all__
__all__ += _closeness.__all__
__all__ += _configuration.__all__
__all__ += _constants.__all__
__all__ += _creation.__all__
__all__ += _custom_kernels.__all__
__all__ += _data_types.__all__
__all__ += _elementwise.__all__
__all__ += _evaluation.__all__
__all__ += _compiling.__all__
__all__ += _exchange.__all__
__all__ += _grids.__all__
__all__ += _indexing.__all__
__all__ += _inspection.__all__
__all__ += _joining.__all__
__all__ += _padding.__all__
__all__ += _contractions.__all__
__all__ += _diagonals.__all__
__all__ += _einsum.__all__
__all__ += _manipulation.__all__
__all__ += _memory.__all__
__all__ += _profiling.__all__
__all__ += _searching.__all__
__all__ += _sets.__all__
__all__ += _signals.__all__
__all__ += _sorting.__all__
__all__ += _cumulative.__all__
__all__ += _histograms.__all__
__all__ += _moments.__all__
__all__ += _nan_reductions.__all__
__all__ += _quantiles.__all__
__all__ += _reductions.__all__
__all__ += _number_parts.__all__
__all__ += _bits.__all__
__all__ += _building.__all__
__all__ += _calculus.__all__
__all__ += _choosing.__all__
__all__ += _describing.__all__
__all__ += _editing.__all__
__all__ += _files.__all__
__all__ += _index_tricks.__all__
__all__ += _joint_histograms.__all__
__all__ += _mapping.__all__
__all__ += _nan_order.__all__
__all__ += _polynomials.__all__
__all__ += _predicates.__all__
__all__ += _set_algebra.__all__
__all__ += _vector_products.__all__
__all__ += _windows.__all__
__all__ += _writing.__all__
__all__ += _aliases.__all__
__all__ += _numpys_own.__all__


def _missing(name: str) -> object:
    if name == "testing":  # NumPy's assertions take as long to import as all the rest
        return _importlib.import_module("glarray.testing")
    if name in ("load_ipython_extension", "unload_ipython_extension"):
        return getattr(_importlib.import_module("glarray._offload.ipython"), name)
    return _absent.refuse(name)


globals()["__getattr__"] = _missing  # so that type checkers still report unknown names
