#pragma once

// Everything needed to define an op or a device outside Tenon.

#include "core/allocator.h"
#include "dispatch/builtin_ops.h"
#include "dispatch/cpu_rows.h"
#include "dispatch/linalg_ops.h"
#include "dispatch/loop_cursor.h"
#include "dispatch/network_ops.h"
#include "ops/front/axis.h"
#include "ops/front/elementwise.h"
#include "ops/front/function_body.h"
#include "ops/front/reduction.h"
