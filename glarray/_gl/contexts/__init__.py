"""Ways to get an OpenGL context with no visible window: EGL, CGL, WGL and GLFW.

The module of each has ``openers(api)``, which gives one function for each device it can see,
hardware first. Both it and those functions raise DriverError with the reason when they cannot go
on.
"""
