#pragma once

// Sharing CPU tensors with other libraries through DLPack, with no copy. To look inside its
// structs, include its own header.

#include "../core/tensor.h"

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace tenon {

/// The result keeps the memory alive until its deleter is called, once. It has the read-only flag
/// if the tensor is read-only. Until then, a call that would grow the storage throws.
DLManagedTensorVersioned* toDLPackVersioned(const Tensor& self);
/// Takes over `source`, and calls its deleter when the last view is gone. The read-only flag gives
/// a read-only tensor. If this throws, `source` is still the caller's, with the exception that
/// dlpack.h requires: a `source` of another major version is deleted first.
Tensor fromDLPackVersioned(DLManagedTensorVersioned* source);

/// The same with the struct from before DLPack 1, which cannot say that memory is read-only.
DLManagedTensor* toDLPack(const Tensor& self);
Tensor fromDLPack(DLManagedTensor* source);

}  // namespace tenon
