#pragma once

#include "game.h"

namespace arena {

/// Plays in real time until the window is closed. Returns the exit code.
int playInWindow(Game& game);

} // namespace arena
