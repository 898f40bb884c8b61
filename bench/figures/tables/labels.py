"""How the tables name files and options."""

from suites.corpus import KINDS

HUMAN, ILLUMINA, PACBIO = "human_chr20.fa", "illumina_150bp.fq", "pacbio_ecoli.fq"
MODEL = "smollm2_135m.safetensors"
ETOPO, NAVY = "etopo5_2161x4320.f32", "navy_uwind_132x73x144.f32"
DFT = "dft_charge_72x192x160.f64"
BINNED = "illumina_150bp_binned.fq"
UNMASKED = (
    *(ETOPO, "europe_tas_412x424.f32", NAVY, "echam_temp_17x96x192.f32"),
    *(DFT, "dft_potential_672x48x48.f64", "md_positions_10x47681x3.f32"),
)
MASKED = ("levitus_salt_nan_20x180x360.f32", "ocean_temp_fill_12x19x90x180.f32")
FIELDS = (*UNMASKED, *MASKED)
WAYS = ("compress", "decompress")


def name(data: str) -> str:
    return data.replace("general", "general data") if data in KINDS else f"`{data}`"


def options(case: str) -> str:
    """The format and the command's flags for a benchmark's case, such as `fast:8:128K:bare`."""
    profile, *settings = case.split(":")
    words = [] if profile in ("dense", "default") else [f"--profile {profile}"]
    for setting in settings:
        if setting == "bare":
            words.append("--no-trailer")
        elif setting.endswith("K"):
            words.append(f"--block-size {setting.replace('1024K', '1M')}")
        else:
            words.append(f"--level {setting}")
    suffix = "`.apz`" if profile == "dense" else "`.aet`"
    return f"{suffix}, `{' '.join(words)}`" if words else suffix
