"""Has CMake build the compiled part of the Python package."""

import os
import pathlib
import subprocess
import sys

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class BuildWithCMake(build_ext):  # type: ignore[misc]
    def build_extension(self, extension: Extension) -> None:
        folder = pathlib.Path(self.build_temp)
        left_out = [f"-DWEFT_{part}=OFF" for part in ("BUILD_TESTS", "BUILD_EXAMPLES", "BUILD_BENCH", "BUILD_MPI")]
        subprocess.run(["cmake", "-S", ".", "-B", str(folder), "-DWEFT_BUILD_PYTHON=ON", *left_out,
                        f"-DPython_EXECUTABLE={sys.executable}"], check=True)
        subprocess.run(["cmake", "--build", str(folder), "--config", "Release", "--target", "weft_python",
                        "--parallel", str(os.cpu_count() or 1)], check=True)
        target = pathlib.Path(self.get_ext_fullpath(extension.name))
        self.mkpath(str(target.parent))
        self.copy_file(str(folder / "python" / "weft" / target.name), str(target))


setup(ext_modules=[Extension("weft._core", sources=[])], cmdclass={"build_ext": BuildWithCMake})
