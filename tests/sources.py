import shutil

from smmlab.core.places import ASSETS
from tests.run import project_files


def copy_of_the_project(folder):
    for name in project_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ASSETS / name, folder / name, follow_symlinks=False)
    return folder
