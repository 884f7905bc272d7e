# Blanks what is not for users in a header, before Doxygen reads it. Line numbers stay right.
/^namespace detail {/,/^} \/\/ namespace detail/s/.*//
/^template </{
    N
    /\ninline constexpr bool \(weft::\)\?detail::/s/[^\n]//g
    /\nstruct \(std::hash\|detail::\)/{
        :specialisation
        N
        /\n};$/!bspecialisation
        s/[^\n]//g
    }
}
/^protected:/,/^\(private:\|};\)/{/^private:\|^};/!s/.*//}
/^ *friend \(struct \)\?detail::/s/.*//
