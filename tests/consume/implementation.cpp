#define TENON_IMPLEMENTATION
#include <tenon/tenon.h>
