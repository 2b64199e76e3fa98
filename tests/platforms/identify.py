"""Print the system and the driver that glarray would choose, without running anything on it."""

import sys

from glarray import _flags
from glarray._gl import constants
from glarray._gl.contexts import binding
from glarray._gl.discovery import Discovery

discovery = Discovery(_flags.device_flags())
context = discovery.open(discovery.choose())
with binding.nothing_current():
    binding.switch(None, context.binding)
    print(f"{sys.platform}: {context.renderer}, {context.gl.string(constants.VERSION)}")
context.close()
