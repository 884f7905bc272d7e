#pragma once

#include "common.hpp"

#include <weft/field.hpp>
#include <weft/io.hpp>
