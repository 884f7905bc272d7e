#pragma once

#include "common.hpp"

#include <weft/io.hpp>
