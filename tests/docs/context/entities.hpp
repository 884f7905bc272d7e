#pragma once

#include "common.hpp"

#include <map>
#include <optional>
