#pragma once

#include "common.hpp"

#include <weft/io.hpp>

#include <map>
#include <memory>

struct Mesh {
    void* buffer;
};
