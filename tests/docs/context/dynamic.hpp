#pragma once

#include "common.hpp"

#include <weft/dynamic.hpp>
