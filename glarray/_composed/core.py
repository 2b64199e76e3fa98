"""The functions that compositions are made of, as one namespace."""

from glarray._api.closeness import *
from glarray._api.constants import *
from glarray._api.creation import *
from glarray._api.data_types import *
from glarray._api.elementwise import *
from glarray._api.indexing import *
from glarray._api.joining import *
from glarray._api.linalg.contractions import *
from glarray._api.linalg.diagonals import *
from glarray._api.linalg.factorizations import *
from glarray._api.linalg.norms import *
from glarray._api.linalg.spectral import *
from glarray._api.manipulation import *
from glarray._api.padding import *
from glarray._api.searching import *
from glarray._api.sets import *
from glarray._api.signals import *
from glarray._api.sorting import *
from glarray._api.statistics.cumulative import *
from glarray._api.statistics.histograms import *
from glarray._api.statistics.moments import *
from glarray._api.statistics.quantiles import *
from glarray._api.statistics.reductions import *
