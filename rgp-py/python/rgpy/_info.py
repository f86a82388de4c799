"""What a capture states about its machine. What it does not state is `None`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GpuInfo:
    """The traced GPU.

    `compute_units` has the active CUs of each shader engine. `target` is LLVM's name, such as `gfx1151`.
    `peak_bandwidth` is in bytes a second. The clocks are as stated; `summary()` has the measured one.
    """

    name: str | None
    target: str | None
    device_id: int | None
    revision_id: int | None
    integrated: bool | None
    compute_units: tuple[int, ...]
    simds_per_cu: int | None
    slots_per_simd: int | None
    vgprs_per_simd: int | None
    sgprs_per_simd: int | None
    lds_bytes_per_cu: int | None
    hardware_contexts: int | None
    shader_clock_hz: int | None
    max_shader_clock_hz: int | None
    memory_clock_hz: int | None
    max_memory_clock_hz: int | None
    timestamp_hz: int | None
    vram_bytes: int | None
    memory_type: str | None
    memory_bus_bits: int | None
    peak_bandwidth: int | None
    vector_cache_bytes: int | None
    gl1_bytes: int | None
    l2_bytes: int | None
    mall_bytes: int | None


@dataclass(frozen=True)
class ApiInfo:
    """The API. `instruction_trace` is what was asked to be traced: `off`, `all` or a pipeline's hash."""

    name: str
    version: tuple[int, int] | None
    instruction_trace: str | None


@dataclass(frozen=True)
class CpuInfo:
    """The host's processor and memory."""

    name: str | None
    vendor: str | None
    clock_mhz: int | None
    logical_cores: int | None
    physical_cores: int | None
    ram_bytes: int | None
    timestamp_hz: int | None


@dataclass(frozen=True)
class Calibration:
    """One instant, in ticks of the CPU's and the GPU's clock."""

    cpu_time: int
    gpu_time: int


@dataclass(frozen=True)
class Clocks:
    """The rates of the CPU's and the GPU's timestamps, and the instants that tie them together."""

    cpu_timestamp_hz: int | None
    gpu_timestamp_hz: int | None
    calibrations: tuple[Calibration, ...]
