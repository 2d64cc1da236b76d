#include "window.h"

#include <SDL.h>
#include <SDL2_gfxPrimitives.h>

#include <cmath>
#include <cstdio>

namespace arena {
namespace {

constexpr int kFieldWidth = kFieldSize.x, kHeight = kFieldSize.y, kPanelWidth = 240, kMargin = 16, kGridStep = 40;
constexpr int kLetterSize = 8, kLineHeight = 16;
constexpr std::uint32_t kField = 0x10141C, kGrid = 0x1A2130, kPanel = 0x1C2331, kBright = 0xF0F3F8, kDim = 0x93A0B8,
                        kRunning = 0x5FD68A, kOff = 0xFF6B6B;

/// From 0xRRGGBB to what SDL2_gfx takes: red, green, blue and alpha, in the order of memory.
Uint32 paint(std::uint32_t colour, std::uint8_t alpha = 255) { return SDL_SwapBE32(colour << 8 | alpha); }

/// A mod can store any float, NaN included.
Sint16 pixel(float value, float limit = 4000) {
    return static_cast<Sint16>(std::fmin(std::fmax(value, -limit), limit));
}

Sint16 centred(int middle, std::string_view text) {
    return static_cast<Sint16>(middle - kLetterSize * std::ssize(text) / 2);
}

void drawField(SDL_Renderer* renderer, const World& world) {
    constexpr float kTrailSeconds = 0.06F, kLargestRadius = 100, kGlow = 1.7F;
    boxColor(renderer, 0, 0, kFieldWidth, kHeight, paint(kField));
    for (Sint16 x = 0; x < kFieldWidth; x += kGridStep) vlineColor(renderer, x, 0, kHeight, paint(kGrid));
    for (Sint16 y = 0; y < kHeight; y += kGridStep) hlineColor(renderer, 0, kFieldWidth, y, paint(kGrid));
    for (const Actor& actor : world.actors) {
        const Sint16 x = pixel(actor.position.x), y = pixel(actor.position.y);
        aalineColor(renderer, x, y, pixel(actor.position.x - actor.velocity.x * kTrailSeconds),
                    pixel(actor.position.y - actor.velocity.y * kTrailSeconds), paint(actor.colour, 150));
        filledCircleColor(renderer, x, y, pixel(actor.radius * kGlow, kLargestRadius), paint(actor.colour, 36));
        filledCircleColor(renderer, x, y, pixel(actor.radius, kLargestRadius), paint(actor.colour));
        if (actor.radius < kLetterSize) continue;
        const std::string health = std::to_string(actor.health);
        stringColor(renderer, centred(x, health), centred(y, " "), health.c_str(), paint(kField));
    }
    stringColor(renderer, centred(kFieldWidth / 2, world.banner), kMargin, world.banner.c_str(), paint(kBright));
}

void drawPanel(SDL_Renderer* renderer, const Game& game) {
    constexpr std::size_t kColumns = (kPanelWidth - 2 * kMargin) / kLetterSize;
    boxColor(renderer, kFieldWidth, 0, kFieldWidth + kPanelWidth, kHeight, paint(kPanel));
    Sint16 y = kMargin;
    const auto print = [&](std::uint32_t colour, std::string_view text) {
        while (!text.empty()) {
            const std::size_t end =
                text.size() <= kColumns ? text.size() : std::min(text.rfind(' ', kColumns), kColumns);
            stringColor(renderer, kFieldWidth + kMargin, y, std::string(text.substr(0, end)).c_str(), paint(colour));
            text.remove_prefix(end + (text.substr(end, 1) == " " ? 1 : 0));
            y += kLineHeight;
        }
    };

    print(kBright, "SCORE " + std::to_string(game.world().score));
    for (const Mod& mod : game.mods()) {
        y += kLineHeight;
        if (mod.failure().empty()) {
            std::array<char, 64> figures;
            std::snprintf(figures.data(), figures.size(), "%.2f ms   %zu KB", mod.millisecondsPerFrame(),
                          mod.memoryBytes() >> 10);
            print(kRunning, mod.name());
            print(kBright, figures.data());
            print(kDim, "actors: " + std::to_string(mod.actorCount()));
        } else {
            print(kOff, mod.name() + ": switched off");
            print(kDim, mod.failure());
        }
    }
    y = kHeight - kMargin - 2 * kLineHeight;
    print(kDim, "Arrows or WASD steer.");
    print(kDim, "Esc quits.");
}

Vec2 readSteering() {
    const Uint8* keys = SDL_GetKeyboardState(nullptr);
    const auto held = [&](SDL_Scancode arrow, SDL_Scancode letter) { return keys[arrow] || keys[letter] ? 1.0F : 0; };
    return {held(SDL_SCANCODE_RIGHT, SDL_SCANCODE_D) - held(SDL_SCANCODE_LEFT, SDL_SCANCODE_A),
            held(SDL_SCANCODE_DOWN, SDL_SCANCODE_S) - held(SDL_SCANCODE_UP, SDL_SCANCODE_W)};
}

bool wantsToQuit() {
    for (SDL_Event event; SDL_PollEvent(&event);)
        if (event.type == SDL_QUIT || (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_ESCAPE)) return true;
    return false;
}

} // namespace

int playInWindow(Game& game) {
    SDL_Window* window = nullptr;
    SDL_Renderer* renderer = nullptr;
    if (SDL_Init(SDL_INIT_VIDEO) != 0 || SDL_CreateWindowAndRenderer(kFieldWidth + kPanelWidth, kHeight,
                                                                     SDL_WINDOW_RESIZABLE, &window, &renderer) != 0) {
        std::fprintf(stderr, "cannot open a window: %s. --headless needs none.\n", SDL_GetError());
        return 1;
    }
    SDL_SetWindowTitle(window, "Arena");
    SDL_RenderSetLogicalSize(renderer, kFieldWidth + kPanelWidth, kHeight);

    const auto framesDue = [] { return SDL_GetTicks64() * kFramesPerSecond / 1000; };
    for (Uint64 frame = framesDue(); !wantsToQuit();) {
        constexpr Uint64 kLongestCatchUp = 5;
        while (framesDue() <= frame) SDL_Delay(1);
        const Uint64 due = framesDue();
        for (Uint64 steps = std::min(due - frame, kLongestCatchUp); steps > 0; --steps) game.step(readSteering());
        frame = due;

        SDL_SetRenderDrawColor(renderer, 0, 0, 0, SDL_ALPHA_OPAQUE);
        SDL_RenderClear(renderer);
        drawField(renderer, game.world());
        drawPanel(renderer, game);
        SDL_RenderPresent(renderer);
    }
    SDL_DestroyRenderer(renderer);
    SDL_DestroyWindow(window);
    SDL_Quit();
    return 0;
}

} // namespace arena
