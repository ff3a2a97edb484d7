"""The LaTeX vocabulary that every formula model shares, and the character that each token draws."""

import string


def _table(listing: str) -> dict[str, str]:
    entries = listing.split()
    return dict(zip(entries[::2], entries[1::2], strict=True))


GREEK = _table(r"""\alpha α \beta β \gamma γ \delta δ \epsilon ϵ \varepsilon ε \zeta ζ \eta η
    \theta θ \vartheta ϑ \iota ι \kappa κ \lambda λ \mu μ \nu ν \xi ξ \pi π \varpi ϖ \rho ρ
    \varrho ϱ \sigma σ \varsigma ς \tau τ \upsilon υ \phi ϕ \varphi φ \chi χ \psi ψ \omega ω
    \Gamma Γ \Delta Δ \Theta Θ \Lambda Λ \Xi Ξ \Pi Π \Sigma Σ \Upsilon Υ \Phi Φ \Psi Ψ \Omega Ω""")
IDENTIFIERS = (
    {letter: letter for letter in string.ascii_letters}
    | GREEK
    | _table(r"""\infty ∞ \partial ∂ \nabla ∇ \ell ℓ \hbar ℏ \wp ℘ \imath ı \jmath ȷ \Re ℜ \Im ℑ
        \aleph ℵ \emptyset ∅""")
)
RELATIONS = _table(r"""= = < < > > : : \leq ≤ \geq ≥ \neq ≠ \equiv ≡ \sim ∼ \simeq ≃ \approx ≈
    \cong ≅ \propto ∝ \doteq ≐ \ll ≪ \gg ≫ \in ∈ \notin ∉ \ni ∋ \subset ⊂ \subseteq ⊆ \supset ⊃
    \supseteq ⊇ \perp ⊥ \prec ≺ \succ ≻ \lesssim ≲ \gtrsim ≳ \rightarrow → \leftarrow ←
    \leftrightarrow ↔ \Rightarrow ⇒ \Leftarrow ⇐ \Leftrightarrow ⇔ \longrightarrow ⟶
    \Longrightarrow ⟹ \longleftrightarrow ⟷ \Longleftrightarrow ⟺ \mapsto ↦ \uparrow ↑
    \downarrow ↓ \rightleftharpoons ⇌""")
OPERATORS = _table(r"""+ + - − * ∗ \pm ± \mp ∓ \times × \div ÷ \cdot ⋅ \circ ∘ \bullet ∙ \star ⋆
    \otimes ⊗ \oplus ⊕ \odot ⊙ \wedge ∧ \vee ∨ \cup ∪ \cap ∩ \setminus ∖ \dagger †""")
LARGE_OPERATORS = _table(r"""\sum ∑ \prod ∏ \int ∫ \oint ∮ \bigcup ⋃ \bigcap ⋂ \bigoplus ⨁
    \bigotimes ⨂""")
FUNCTIONS = {
    f"\\{name}": name
    for name in """sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan log ln exp lim
        max min sup inf det dim arg""".split()
}
#: Each opening bracket's partner.
BRACKETS = _table(r"( ) [ ] \{ \} \langle \rangle \lfloor \rfloor \lceil \rceil | | \| \|")
_MARKS = _table(r"""( ( ) ) [ [ ] ] \{ { \} } \langle ⟨ \rangle ⟩ \lfloor ⌊ \rfloor ⌋ \lceil ⌈
    \rceil ⌉ | | \| ‖ , , . . ; ; ! ! / / \% % \prime ′ \ldots … \cdots ⋯ \vdots ⋮ \ddots ⋱
    \forall ∀ \exists ∃ \neg ¬ \angle ∠ \triangle △ \square □ \therefore ∴ \because ∵""")
DIGITS = {digit: digit for digit in string.digits}
SYMBOLS = IDENTIFIERS | DIGITS | RELATIONS | OPERATORS | LARGE_OPERATORS | FUNCTIONS | _MARKS

ACCENTS = _table(r"""\hat ^ \bar ¯ \tilde ~ \vec → \dot ˙ \ddot ¨ \check ˇ \breve ˘ \widehat ^
    \widetilde ~ \overline ‾ \overrightarrow → \underline _""")
#: With their names in MathML.
FONTS = _table(r"""\mathrm normal \mathbf bold \mathcal script \mathbb double-struck
    \mathfrak fraktur""")
FRACTION, SQUARE_ROOT = r"\frac", r"\sqrt"
#: A root with an index, which is its first argument.
ROOT = r"\root"
CENTRED, FLUSH = r"\centred", r"\flush"
#: Arrays, by the alignment of their columns. The one argument holds the cells and their breaks.
ARRAYS = {CENTRED: "c", FLUSH: "l"}
NEXT_CELL, NEXT_ROW = "&", r"\\"
#: How many arguments a token opens.
ARITY = dict.fromkeys([*ACCENTS, *FONTS, *ARRAYS, SQUARE_ROOT], 1) | dict.fromkeys(
    [FRACTION, ROOT, r"\binom", r"\stackrel"], 2
)
BELOW, ABOVE = "_", "^"
#: Ends an argument or a script. The token that starts one implies its opening brace.
CLOSE = "}"
#: Stands before the first token and after the last.
END = "<end>"
TOKENS = (END, CLOSE, BELOW, ABOVE, NEXT_CELL, NEXT_ROW, *ARITY, *SYMBOLS)


def shows_font(font: str, token: str) -> bool:
    """Only letters do, and TeX's script font has only capitals."""
    return token.isalpha() and (token.isupper() or font != r"\mathcal")
