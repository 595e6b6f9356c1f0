"""tt-xla's compile options."""

from opspec.backends.target import as_text
from opspec.core.case import Case

# From tt-xla's pjrt_implementation/src/api/compile_options.cc, which ignores any other key.
_SWITCH = ("true", "false", "1", "0", "yes", "no", "on", "off")
OPTIONS: dict[str, tuple[str, ...]] = {
    "optimization_level": ("0", "1", "2"),
    "backend": ("default", "ttnn_flatbuffer", "codegen_cpp", "codegen_py", "codegen_load_py"),
    **dict.fromkeys(("experimental_weight_dtype", "experimental-kv-cache-dtype", "math_fidelity"), ()),
    **dict.fromkeys(("export_path", "export_model_name", "ttnn_perf_metrics_output_file"), ()),
    **dict.fromkeys(
        (
            "codegen_split_files",
            "codegen_try_recover_structure",
            "dry_run",
            "enable_activation_dtype_lowering",
            "enable_const_eval",
            "enable_const_eval_inputs_to_system_memory",
            "enable_const_eval_on_cpu",
            "enable_create_d2m_subgraphs",
            "enable_trace",
            "experimental-enable-dram-space-saving-optimization",
            "experimental_enable_fusing_conv2d_with_multiply_pattern",
            "experimental_enable_permute_matmul_fusion",
            "export_tensors",
            "fp32_dest_acc_en",
            "target_module",
            "ttnn_perf_metrics_enabled",
        ),
        _SWITCH,
    ),
}


def text_options(case: Case) -> dict[str, str]:
    """The plugin reads every option as text."""
    return {name: as_text(value) for name, value in case.options.items()}
