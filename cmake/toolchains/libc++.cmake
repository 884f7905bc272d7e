# The system's clang, with LLVM's standard library.
set(CMAKE_C_COMPILER clang$ENV{WEFT_LLVM})
set(CMAKE_CXX_COMPILER clang++$ENV{WEFT_LLVM})
set(CMAKE_CXX_FLAGS_INIT -stdlib=libc++)
