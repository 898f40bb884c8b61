"""How the tables name files and options."""

from suites.corpus import KINDS

HUMAN, ILLUMINA, PACBIO = "human_chr20.fa", "illumina_150bp.fq", "pacbio_ecoli.fq"
NAVY = "navy_uwind_132x73x144.f32"
UNMASKED = (
    *("etopo5_2161x4320.f32", "europe_tas_412x424.f32", NAVY, "echam_temp_17x96x192.f32"),
    *("dft_charge_72x192x160.f64", "dft_potential_672x48x48.f64", "md_positions_10x47681x3.f32"),
)
MASKED = ("levitus_salt_nan_20x180x360.f32", "ocean_temp_fill_12x19x90x180.f32")
FIELDS = (*UNMASKED, *MASKED)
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
