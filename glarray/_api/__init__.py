"""The array object, and the public functions by subject.

These modules check arguments and choose dtypes. The work is recorded on tensors.
"""

# Importing these two binds the methods that Array declares.
from glarray._api import methods as methods
from glarray._api import operators as operators
