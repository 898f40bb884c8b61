"""How the tables name files and options."""

from suites.corpus import KINDS

HUMAN, ILLUMINA, PACBIO = "human_chr20.fa", "illumina_150bp.fq", "pacbio_ecoli.fq"
WAYS = ("compress", "decompress")


def name(data: str) -> str:
    return data if data in KINDS else f"`{data}`"


def flags(case: str) -> str:
    """The command's flags for a benchmark's case, such as `fast:8:128K:bare`."""
    profile, *settings = case.split(":")
    words = [] if profile == "default" else [f"--profile {profile}"]
    for setting in settings:
        if setting == "bare":
            words.append("--no-trailer")
        elif setting.endswith("K"):
            words.append(f"--block-size {setting.replace('1024K', '1M')}")
        else:
            words.append(f"--level {setting}")
    return f"`{' '.join(words)}`" if words else "no flags"
