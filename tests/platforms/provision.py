"""Fetching and building what the rows need, once, into a cache that all checkouts share.

Each function makes one part unless it is there already, and returns its folder. Nothing outside
the cache is changed, except that apt's package lists may be updated.
"""

import contextlib
import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from zlib import crc32

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CACHE = Path(os.environ.get("PLATFORMS_CACHE", "~/.cache/glarray-platforms")).expanduser().resolve()
DEBIAN = CACHE / "debian-13"

MESA = "libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri libglx-mesa0 libgles2"
TEST_REQUIREMENTS = ("colorama", "mpmath", "pytest", "pytest-timeout", "pytest-xdist")
WINDOWS_PYTHON = "3.11"
CHROMIUM = "150"  # later packages have only stubs in place of ANGLE's libraries
_ANGLE_FILES = "libEGL.so libGLESv2.so libvulkan.so.1 libvk_swiftshader.so vk_swiftshader_icd.json"
_ANGLE_LINKS_TO = "libxnvctrl0 libx11-6 libxext6 libxcb1 libxau6 libxdmcp6 libbsd0 libmd0"
_SHIM_BUILD_PACKAGES = (
    "dpkg-dev g++ meson ninja-build pkgconf bison flex python3-mako python3-yaml python3-packaging "
    "libdrm-dev libexpat1-dev zlib1g-dev"
)
_SHIM_BUILD = """
apt-get source -qq mesa && cd mesa-*/
meson setup build -Dgallium-drivers= -Dvulkan-drivers= -Dtools=drm-shim,intel -Dplatforms= \
  -Dopengl=false -Dgles1=disabled -Dgles2=disabled -Dglx=disabled -Degl=disabled -Dgbm=disabled \
  -Dllvm=disabled -Dbuildtype=plain
ninja -C build src/intel/tools/libintel_noop_drm_shim.so
cp build/src/intel/tools/libintel_noop_drm_shim.so "$0"
"""


class SetupError(Exception):
    """A row cannot be set up. The message says what to do."""


def require(tool, package):
    if not shutil.which(tool):
        raise SetupError(f"this row needs the program {tool}: install {package}")


def require_root():
    if os.geteuid():
        raise SetupError("this row mounts a Debian 13 system, which takes root: use sudo")
    require("unshare", "util-linux")
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        raise SetupError("this row needs a mount namespace: give the container CAP_SYS_ADMIN")


def call(*command, advice="", **options):
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        **options,
    )
    if done.returncode:
        words = " ".join(map(str, command))
        raise SetupError(f"`{words}` failed:\n{done.stdout[-3000:]}\n{advice}".strip())
    return done.stdout


@contextlib.contextmanager
def locked(name):
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def once(name, make):
    """The folder of this name in the cache, which ``make`` fills if no earlier call finished."""
    folder, stamp = CACHE / name, CACHE / f"{name}.done"
    with locked(name):
        if not stamp.exists():
            print(f"setting up {folder}", file=sys.stderr, flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            stamp.touch()
    return folder


def _fingerprint(words):
    return f"{crc32(' '.join(words).encode()):08x}"


def _debian_mirror():
    """The mirror that apt takes Debian from, or none, so that debootstrap uses its own."""
    listed = call("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian")
    return [uri for uri in listed.split() if uri.startswith("http")][:1]


def _bootstrap(folder):
    require("debootstrap", "it with `apt-get install debootstrap`")
    # In a namespace, so that an interrupted run leaves nothing mounted in the cache.
    call("unshare", "--mount", "debootstrap", "--variant=minbase", "trixie", folder,
         *_debian_mirror())  # fmt: skip


def _chroot(*command):
    enter = 'mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot "$0" "$@"'
    path = "/usr/sbin:/usr/bin"
    settings = ("env", "-u", "TMPDIR", f"PATH={path}", "DEBIAN_FRONTEND=noninteractive")
    return call("unshare", "--mount", "sh", "-ec", enter, DEBIAN, *settings, *command)


def _update_debian():
    """Refresh its package lists, sources too, with this machine's way to the mirror."""
    shutil.copyfile("/etc/resolv.conf", DEBIAN / "etc/resolv.conf")
    settings = call("apt-config", "dump", "Acquire").splitlines()
    reach = [line for line in settings if "::Proxy" in line or "::Check-" in line]
    (DEBIAN / "etc/apt/apt.conf.d/50host").write_text("\n".join(reach))
    sources = DEBIAN / "etc/apt/sources.list"
    mirror = sources.read_text().splitlines()[0].removeprefix("deb ")
    sources.write_text(f"deb {mirror}\ndeb-src {mirror}\n")
    _chroot("apt-get", "update", "-qq")


def debian(packages):
    """A Debian 13 system that has these packages."""
    require_root()
    once(DEBIAN.name, _bootstrap)
    stamp = DEBIAN / f"installed-{_fingerprint(packages.split())}"
    if not stamp.exists():
        with locked("apt"):
            print(f"installing {packages}", file=sys.stderr, flush=True)
            _update_debian()
            _chroot("dpkg", "--configure", "--pending")  # after an interrupted run
            _chroot("apt-get", "install", "-qqy", "--no-install-recommends", *packages.split())
            stamp.touch()
    return DEBIAN


def inside_debian():
    """The words that run a command with Debian 13's /usr and /etc, and all else as it is."""
    for needed in (ROOT, CACHE):
        if needed.is_relative_to("/usr"):
            raise SetupError(f"this row has a /usr of its own, which would hide {needed}: move it")
    enter = 'mount --bind "$0/etc" /etc && mount --bind "$0/usr" /usr && exec "$@"'
    return ["unshare", "--mount", "sh", "-ec", enter, str(DEBIAN)]


def _requirements():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return [*project["dependencies"], *TEST_REQUIREMENTS]


def _install_wheels(folder, version, *options):
    wheels = ("--python-version", version, "--only-binary=:all:", *options)
    call(sys.executable, "-m", "pip", "install", "--target", folder, *wheels, *_requirements())


def debian_python():
    """A virtual environment of Debian 13's Python, with what the tests import."""

    def make(folder):
        call(*inside_debian(), "/usr/bin/python3", "-m", "venv", "--without-pip", folder)
        (library,) = (folder / "lib").iterdir()
        _install_wheels(library / "site-packages", library.name.removeprefix("python"))

    debian(f"{MESA} python3")
    return once(f"debian-python-{_fingerprint(_requirements())}", make)


def windows_python():
    """CPython for 64-bit Windows, with what the tests import."""

    def make(folder):
        require("micromamba", "it, or unpack it from conda-forge")
        channel = ("--override-channels", "--channel", "conda-forge", "--platform", "win-64")
        call("micromamba", "create", "--yes", "--root-prefix", CACHE / "micromamba",
             "--prefix", folder, *channel, f"python={WINDOWS_PYTHON}")  # fmt: skip
        shutil.rmtree(folder / "lib", ignore_errors=True)  # to Wine it is the same name as Lib
        _install_wheels(folder / "Lib/site-packages", WINDOWS_PYTHON, "--platform", "win_amd64")

    return once(f"windows-python-{_fingerprint(_requirements())}", make)


def wine_prefix():
    """A Windows installation, of which each run takes a copy."""

    def make(folder):
        settings = {"WINEPREFIX": str(folder), "WINEDLLOVERRIDES": "mscoree=;mshtml="}
        boot = ("xvfb-run", "-a", "sh", "-ec", "wineboot --init; wineserver --wait")
        call(*inside_debian(), *boot, env=os.environ | settings)

    debian(f"{MESA} wine wine64 xvfb xauth libxrandr2 libxi6 libxcursor1 libxinerama1")
    return once("wine-prefix", make)


def intel_shim():
    """Mesa's stand-in for Intel's kernel driver, which Debian does not package."""

    def make(folder):
        debian(_SHIM_BUILD_PACKAGES)
        folder.mkdir()
        with tempfile.TemporaryDirectory(dir=DEBIAN / "tmp") as scratch:
            inside = f"/tmp/{Path(scratch).name}"
            _chroot("env", "--chdir", inside, "sh", "-ec", _SHIM_BUILD, inside)
            shutil.copy(Path(scratch, "libintel_noop_drm_shim.so"), folder)

    return once("intel-shim", make)


def angle():
    """ANGLE and SwiftShader out of Chromium's package, with the libraries that they link to."""

    def make(folder):
        require("apt-get", "Debian")
        if not os.geteuid():
            call("apt-get", "update", "-qq")
        gone = (
            f"Debian may no longer offer Chromium {CHROMIUM}. `apt-cache madison chromium-common` "
            f"lists what it has: set CHROMIUM in {__file__} to one whose libGLESv2.so is no stub."
        )
        with tempfile.TemporaryDirectory() as scratch:
            call("apt-get", "download", f"chromium-common={CHROMIUM}.*", cwd=scratch, advice=gone)
            call("apt-get", "download", *_ANGLE_LINKS_TO.split(), cwd=scratch)
            for package in Path(scratch).glob("*.deb"):
                call("dpkg-deb", "--extract", package, scratch)
            folder.mkdir()
            for name in _ANGLE_FILES.split():
                shutil.copy(Path(scratch, "usr/lib/chromium", name), folder)
            for library in Path(scratch).glob("usr/lib/*-linux-gnu/*.so.?"):
                shutil.copy(library, folder)

    return once("angle", make)
