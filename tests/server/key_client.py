import subprocess
from pathlib import Path


def build_key_client(folder):
    program, source = Path(folder, "key_client"), Path(__file__).with_suffix(".c")
    subprocess.run(["cc", "-O2", "-o", program, source, "-lcrypto"], check=True)
    return program
