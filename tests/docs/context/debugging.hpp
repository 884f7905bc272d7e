#pragma once

#include "common.hpp"

#include <iostream>

extern weft::Entity entity;
extern weft::Key key;
