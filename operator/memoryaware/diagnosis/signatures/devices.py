"""The memory of GPUs, TPUs and other accelerators."""

from memoryaware.diagnosis.signatures.model import Kind, Signature

ADVICE = "More container memory would not help. Use a smaller batch or model, or a device with more memory."
_SHORTAGE = (
    r"out.?of.?(?:\w{1,8} )?memory|\boom\b|bad_alloc|memory.?error|(?:not enough|insufficient|no enough) .{0,30}memory"
    r"|(?:failed to|unable to|cannot|could not|couldn't|can't) (?:\w{1,8} )?(?:m?alloc|reserve)|alloc\w{0,6}.{0,40}fail"
    r"|failed (?:memory )?allocation|memory.{0,20}(?:exhausted|insufficient)|not enough space to alloc"
)
# The host's memory, in a line that also names a device.
HOST = (
    r"CPUAllocator|device:CPU|allocator \(?(?:cpu|mklcpu)|pinned|host.?(?:memory|m?alloc)|MallocHost|Java heap"
    r"|ArrayMemory|for an array with shape"
)


def _device(tool: str, wordings: dict[str, str], advice: str = ADVICE, sure: bool = True) -> Signature:
    return Signature(Kind.DEVICE, tool, advice, wordings, unless=HOST, sure=sure)


SIGNATURES = (
    _device(
        "CUDA and its libraries",
        {
            r"ErrorMemoryAllocation": "cudaErrorMemoryAllocation",
            r"_STATUS_ALLOC_FAILED": "CUBLAS_STATUS_ALLOC_FAILED when calling cublasCreate(handle)",
            r"CUFFT_ALLOC_FAILED": "cuFFT error: CUFFT_ALLOC_FAILED",
            r"(?:cuda|hip)Malloc\w{0,10}(?:\(.{0,80}\))? (?:failed|error)": "cudaMalloc failed",
            r"out.?of.?(?:GPU|device|video|CUDA).?memory": "vk::Device::allocateMemory: ErrorOutOfDeviceMemory",
            r"(?:not enough|insufficient|out of) VRAM": "Error: not enough VRAM",
            r"CL_OUT_OF_RESOURCES": "clEnqueueReadBuffer: CL_OUT_OF_RESOURCES",
            r"NCudaLib::TOutOfMemory": "NCudaLib::TOutOfMemoryError",
            r"(?:PI|UR_RESULT)_ERROR_OUT_OF_RESOURCES": "PI_ERROR_OUT_OF_RESOURCES",
            r"(?:have enough|not fit (?:in|into|on)) (?:the |free )?GPU (?:RAM|memory)": (
                "The model does not fit in GPU memory"
            ),
            r"\bGPU (?:\d{1,2} )?(?:only has|has only) .{0,30}(?:memory|free)": "the GPU only has 8 GB of free memory",
            r"memory allocation error on worker \d": "Memory allocation error on worker 0: std::bad_alloc",
            r"no executable batch size found": "RuntimeError: No executable batch size found, reached zero.",
            r"not enough memory.{0,40}mem-fraction-static": "Not enough memory. Try to increase --mem-fraction-static.",
            r"(?:GPU|device|video) memory.{0,30}(?:exhausted|is full|insufficient|not enough)": (
                "GPU memory is exhausted"
            ),
            r"mem(?:ory)?.object.allocation.failure": "clEnqueueNDRangeKernel: CL_MEM_OBJECT_ALLOCATION_FAILURE",
            r"error == cudaSuccess \(2 vs": "Check failed: error == cudaSuccess (2 vs. 0)  out of memory",
            r"cuda (?:runtime )?(?:error|failure):? \(?2\b": "RuntimeError: cuda runtime error (2) at THCStorage.cu:58",
        },
    ),
    _device(
        "PyTorch and CuPy",
        {
            r"(?:torch|cuda|cuda\.memory)\.OutOfMemoryError": "torch.OutOfMemoryError: Allocation on device",
            r"out of memory allocating [\d,]{1,30} bytes \((?:allocated so far|total)": (
                "Out of memory allocating 512 bytes (allocated so far: 1,024 bytes)."
            ),
            r"Tried to allocate [\d.]{1,12} [KMG]iB.{0,20}GPU": (
                "Tried to allocate 2.00 GiB (GPU 0; 8 GiB total capacity)"
            ),
            r"out of memory to allocate \d{1,20} bytes \(total": "out of memory to allocate 512 bytes (total 9 bytes)",
        },
    ),
    Signature(
        Kind.DEVICE, "Blender", ADVICE, {r"out of GPU and shared host": "System is out of GPU and shared host memory"}
    ),
    _device(
        "RAPIDS",
        {
            r"RMM failure": "MemoryError: std::bad_alloc: RMM failure at:pool.hpp:182: Maximum pool size exceeded",
            r"\brmm::(?:bad_alloc|out_of_memory)": "terminate called after throwing an instance of 'rmm::bad_alloc'",
            r"RMM_ERROR_OUT_OF_MEMORY": "RuntimeError: RMM_ERROR_OUT_OF_MEMORY",
            r"MemoryError.{0,200}maximum pool size exceeded": "MemoryError: Maximum pool size exceeded",
            r"bad_alloc: out_of_memory": "MemoryError: std::bad_alloc: out_of_memory",
            r"could not allocate native memory: std": (
                "OutOfMemoryError: Could not allocate native memory: std::bad_alloc"
            ),
            r"\bGpu(?:SplitAnd)?RetryOOM": "com.nvidia.spark.rapids.jni.GpuRetryOOM",
            r"thrust::system::detail::bad_alloc": "an instance of 'thrust::system::detail::bad_alloc'",
        },
    ),
    _device(
        "ROCm",
        {
            r"hipErrorOutOfMemory": "hipErrorOutOfMemory",
            r"memory not available to allocate buffer": "MIOpen Error: Memory not available to allocate buffer: 655360",
            r"miopenStatusAllocFailed": "RuntimeError: miopenStatusAllocFailed",
            r"rocblas_status_memory_error": "rocBLAS error: rocblas_status_memory_error",
        },
    ),
    _device(
        "ROCm",
        {r"HSA_STATUS_ERROR_OUT_OF_RESOURCES": "HSA_STATUS_ERROR_OUT_OF_RESOURCES: The runtime failed to allocate"},
        f"{ADVICE} ROCm says the same when it cannot open the device.",
        sure=False,
    ),
    _device(
        "cuBLAS and cuDNN",
        {
            r"create cu(?:blas|dnn) handle": "Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR",
            r"when calling .?cublasCreate": "CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate(handle)`",
        },
        f"{ADVICE} A driver that does not match the library gives the same error.",
        sure=False,
    ),
    _device(
        "XLA, JAX and TPUs",
        {
            r"resource.exhausted: .{0,80}(?:out of memory|\boom\b|alloc)": "RESOURCE_EXHAUSTED: Out of memory",
            r"in memory space [a-z]{1,3}m": "Ran out of memory in memory space hbm. Used 21.9G of 15.4G hbm.",
            r"NRT_(?:RESOURCE|FAIL).{0,80}(?:alloc|memory)": "NRT_RESOURCE in nrt_load: allocation failure",
            r"exceeded hbm capacity": "Exceeded hbm capacity by 6.47G.",
            r"(?:total|program) hbm (?:usage|requirement)": "Total hbm usage >= 22.47G:",
            r"That was not possible\. There are": (
                "Attempting to reserve 3.9G. That was not possible. There are 1.9G free"
            ),
            r"out of memory while trying to allocate \d": "Out of memory while trying to allocate 8589934592 bytes.",
        },
    ),
    _device(
        "TensorFlow",
        {
            r"OOM when allocating tensor": "OOM when allocating tensor with shape[9] on /device:GPU:0",
            r"ResourceExhaustedError.{0,300}(?:memory|oom|graph execution)": (
                "ResourceExhaustedError: failed to allocate memory"
            ),
            r"Dst tensor is not initialized": (
                "InternalError: Failed copying input tensor: Dst tensor is not initialized."
            ),
            r"LaunchKernel.{0,400}out of memory": (
                "Non-OK-status: GpuLaunchKernel(Fill) status: Internal: out of memory"
            ),
        },
    ),
    _device(
        "vLLM",
        {
            r"no available memory for the cache blocks": "ValueError: No available memory for the cache blocks.",
            r"(?:stored in|than the available) KV cache": (
                "is larger than the number of tokens that can be stored in KV cache"
            ),
            r"less than desired GPU memory": "Free memory on device is less than desired GPU memory utilization",
        },
        "More container memory would not help. Lower max_model_len, or change gpu_memory_utilization.",
    ),
    _device(
        "ONNX Runtime",
        {r"BFCArena.{0,200}(?:failed to allocate|is smaller than)": "BFCArena::Alloc Failed to allocate memory"},
        f"{ADVICE} If it runs on the CPU, add this wording to memory.errorPatterns.",
        sure=False,
    ),
    Signature(
        Kind.DEVICE,
        "any program",
        ADVICE,
        {
            r"(?<![\w/+-])(?:py|lib)?cuda(?![\w-]{0,20}/)": "RuntimeError: CUDA error: out of memory",
            r"(?<![\w/+-])CUDA_ERROR": "failed to allocate 2G from device: CUDA_ERROR_OUT_OF_MEMORY",
            r"(?<![\w/.-])gpu(?:s|_\d|assert)?(?![\w/.-])": "Out of memory error on GPU 0. Cannot allocate 9MB",
            r"(?<![\w/.-])gpu(?:_\d{1,2}_bfc|\.$)": "Allocator (GPU_0_bfc) ran out of memory trying to allocate 2GiB",
            r"\bhip(?:\b|Malloc|Error)": "HIP out of memory. Tried to allocate 2.00 GiB",
            r"\brocm(?![\w.-]{0,10}/)": "ROCm error: out of memory",
            r"\b(?:X|N|T|I)PU\b": "RuntimeError: NPU out of memory.",
            r"\bMPS backend": "RuntimeError: MPS backend out of memory",
            r"\bcu(?:dnn|blas|sparse|solver|fft|MemAlloc)": "cuMemAlloc failed: out of memory",
            r"cuda_(?:dnn|blas|driver)\.cc": "cuda_dnn.cc:82] The algorithm failed memory allocation",
            r"\bvulkan": "ggml_vulkan: failed to allocate Vulkan0 buffer of size 4096",
            r"(?:on|from) (?:the )?device\b": "Out of memory on device 0",
            r"device.?(?:memory|buffer|alloc)": "Failed to allocate device memory",
            r"\bVRAM\b": "failed to allocate 2 GB of VRAM",
            r"\bHBM\b": "Failed to allocate 2 GB in HBM",
            r"\bT(?:ensor)?RT\b": "[TRT] [E] Error Code 2: OutOfMemory (no further information)",
            r"(?:_|\b)(?:cuda|hip|gpu|vk|metal|cann|musa)_\w{0,40}alloc": "cuda_alloc: failed to allocate",
            r"(?<![/-])opencl(?!/)": "ggml_backend_opencl_alloc_buffer: failed to allocate 9 MiB",
            r"(?<![/-])sycl(?![/-])": "sycl::exception: out of memory",
            r"\bcl(?:Create|Enqueue)\w": "clCreateBuffer: out of memory",
            r"\b(?:vk|ze|acl|syn)(?:Mem|Device|rt)?M?Alloc": "vkAllocateMemory failed",
            r"\b(?:H|L|D)PU\b": "RuntimeError: HPU out of memory",
            r"\bnrt_": 'nrt_tensor_allocate status=4 message="Allocation Failure"',
            r"\bPT_DEVMEM": "FATAL ERROR :: MODULE:PT_DEVMEM Allocation failed for size::4096",
            r"\b(?:DRAM|L1|Metal|MTL) ?buffer": "Out of Memory: Not enough space to allocate 9 B DRAM buffer",
            r"bfc_allocator": "bfc_allocator.cc:101] Allocator ran out of memory trying to allocate 9 Bytes",
            r"\b(?:graphics?|video|accelerator|texture) memory": "Not enough graphics memory",
            r"\bnv(?:enc|dec|jpeg|rtc|shmem)": "[h264_nvenc] NVENC OpenEncodeSessionEx failed: out of memory (10)",
            r"\b(?:w|web)gpu\b": "wgpu error: Out of Memory",
            r"\boptix": "OptiX error: out of memory",
            r"\b(?:Cuda|HIP)(?:UVM|Managed)?Space\b": "Kokkos failed to allocate memory in CudaSpace",
            r"\w\.cuh?(?::| |\()": "bad_alloc at src/tree/updater.cu:88",
        },
        also=_SHORTAGE,
        unless=HOST + r"|misaligned|space left on device|(?:using|use|found|no|without) (?:\d{1,2} )?(?:gpu|cuda)",
    ),
)
