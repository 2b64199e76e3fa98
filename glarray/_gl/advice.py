"""What to do, on this machine, about a GPU that glarray did not reach."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator

from glarray._gl import machine
from glarray._gl.contexts import binding, egl, egl_vendors, win32
from glarray._gl.families import family_of

# For each family of distributions: the command, and the packages of libEGL and of Mesa's drivers.
_PACKAGES = {
    "debian": ("apt-get install", "libegl1", "libegl-mesa0 libgl1-mesa-dri"),
    "fedora": ("dnf install", "libglvnd-egl", "mesa-libEGL mesa-dri-drivers"),
    "arch": ("pacman -S", "libglvnd", "mesa"),
    "suse": ("zypper install", "libglvnd", "Mesa-libEGL1 Mesa-dri"),
    "alpine": ("apk add", "mesa-egl", "mesa-dri-gallium"),
}
_NVIDIA_FAULT = "If NVIDIA's driver gives no device, check nvidia-smi; after an update, restart."
_MACOS = "macOS has OpenGL built in, but a sandbox, a virtual machine or ssh may hide the GPU."


def _install(*, mesa: bool) -> str:
    for name in machine.distributions():
        if name in _PACKAGES:
            command, loader, drivers = _PACKAGES[name]
            return f"sudo {command} {loader} {drivers if mesa else ''}".strip()
    return f"your distribution's package for libEGL.so.1{', and Mesa' if mesa else ''}"


def _settings() -> Iterator[str]:
    for name in (*egl_vendors.VARIABLES, *egl.MESA_VARIABLES):
        if name in os.environ and os.environ[name] != "d3d12":
            yield f"{name}={os.environ[name]} limits the choice of driver: try without it."


def _missing_nvidia_libraries() -> str:
    problem = f"NVIDIA's GPU is here, but not its OpenGL library, {machine.NVIDIA_EGL}."
    if folder := machine.mounted_nvidia_folder():
        return f"NVIDIA's driver did not load: start Python with LD_LIBRARY_PATH={folder}"
    if machine.is_container():
        return (
            f"{problem} Start the container with "
            "-e NVIDIA_DRIVER_CAPABILITIES=graphics,compute,utility, on a host that has it."
        )
    version = machine.nvidia_version()
    if version and "ubuntu" in machine.distributions():
        return f"{problem} Install it: sudo apt-get install libnvidia-gl-{version.split('.')[0]}"
    return f"{problem} Install the graphics part of its driver{f' {version}' if version else ''}."


def for_nvidia() -> str:
    """Why EGL has no device for the GPU that NVIDIA's kernel driver offers."""
    library = binding.load_library("EGL")
    driver = egl_vendors.load_nvidia()
    if library is None or driver is None:
        steps = [] if library else [f"Install libEGL: {_install(mesa=False)}"]
        return "\n".join(steps if driver else [*steps, _missing_nvidia_libraries()])
    if settings := [name for name in egl_vendors.VARIABLES if name in os.environ]:
        return f"Unset {' and '.join(settings)}, so that libEGL can find NVIDIA's driver."
    searched = egl_vendors.folders(library)
    if not searched:
        return f"This libEGL cannot load NVIDIA's driver. Use glvnd's: {_install(mesa=False)}"
    if not egl_vendors.lists_nvidia(searched):
        return (
            "No vendor file names NVIDIA's driver, and glarray can stand in for one only if "
            "nothing used EGL before it. Make an array first, or write this to "
            f"{searched[-1]}/10_nvidia.json: {egl_vendors.vendor_file(driver)}\n{_NVIDIA_FAULT}"
        )
    return _NVIDIA_FAULT


def _for_wsl() -> str:
    if not machine.has_wsl_gpu():
        if machine.is_container():
            return "Start the container with --device /dev/dxg -v /usr/lib/wsl:/usr/lib/wsl"
        return "WSL has no GPU. In Windows, update the GPU's driver and run: wsl --update"
    if machine.is_container() and not machine.has_wsl_library("libd3d12.so"):
        return (
            "Direct3D's libraries are missing. Start the container with "
            f"-v /usr/lib/wsl:/usr/lib/wsl -e LD_LIBRARY_PATH=/{machine.WSL_LIBRARIES}"
        )
    return (
        "WSL reaches the GPU through Mesa's d3d12 driver, which did not start. Update the GPU's "
        f"driver in Windows, run `wsl --update`, and get the newest Mesa: {_install(mesa=True)}"
    )


def _for_render_nodes() -> Iterator[str]:
    for node in machine.render_nodes():
        if machine.may_use(node):
            continue
        group = node.stat().st_gid
        if machine.is_container():
            yield f"This user may not open {node}: start the container with --group-add {group}"
        else:
            yield (
                f"This user may not open {node}. Join its group, and log in again: "
                f'sudo usermod -aG "$(stat -c %G {node})" "$USER"'
            )


def _for_linux_gpus() -> str:
    if machine.has_wsl_gpu() or machine.is_wsl():
        return _for_wsl()
    if steps := [*([for_nvidia()] if machine.has_nvidia() else []), *_for_render_nodes()]:
        return "\n".join(steps)
    if nodes := machine.render_nodes():
        return f"No driver took the GPU at {nodes[0]}. Get the newest Mesa: {_install(mesa=True)}"
    if machine.is_colab():
        return "This Colab runtime has no GPU: choose one under Runtime > Change runtime type."
    if machine.is_container():
        return (
            "This container has no GPU. For NVIDIA's, start it with --gpus all -e "
            "NVIDIA_DRIVER_CAPABILITIES=graphics,compute,utility; for others, --device /dev/dri"
        )
    return "Linux shows no GPU in /dev/dri or /dev/nvidia*. If there is one, install its driver."


def _for_windows() -> str:
    names = [name for name in win32.adapters() if family_of(name) in ("nvidia", "amd", "intel")]
    if names:
        return (
            f"Install the maker's newest driver for {' and '.join(names)}. Remote Desktop may "
            "hide it, and so does an opengl32.dll beside python.exe."
        )
    return (
        "Windows has no OpenGL driver for this GPU. Install its maker's. In a virtual machine or "
        'on Arm, install the "OpenCL, OpenGL, and Vulkan Compatibility Pack" from Microsoft Store.'
    )


def for_no_gpu(*, has_software: bool) -> str:
    """One step a line, for when the only device is a software renderer, or there is none."""
    platform: str = sys.platform
    if platform == "darwin":
        return _MACOS
    if platform == "win32":
        return _for_windows()
    steps = [*_settings(), _for_linux_gpus()]
    mesa = _install(mesa=True)
    if not has_software and not any(mesa in step for step in steps):
        steps.append(f"Mesa drives most GPUs but NVIDIA's, and also runs with none: {mesa}")
    return "\n".join(steps)
