#pragma once

#include "common.hpp"

#include <weft/prefab.hpp>
