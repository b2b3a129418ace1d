"""The wording of the synthetic training text. All of it is model-written.

`{a}` and `{b}` are operands in the order of the operation, so "subtract {b} from {a}" is a − b.
`{r}` is a computed number. `{x}`, `{y}` and `{z}` are numbers that nothing computes.
`<this;that>` is a choice, and choices may nest.
"""

import random
import re
from collections.abc import Sequence


def varied(rng: random.Random, template: str) -> str:
    """`template` with each of its choices made."""
    while choice := re.search(r"<([^<>]*;[^<>]*)>", template):
        chosen = rng.choice(choice[1].split(";"))
        template = template[: choice.start()] + chosen + template[choice.end() :]
    return template


def pick(rng: random.Random, templates: Sequence[str]) -> str:
    """One of `templates`, varied. Those with more choices are drawn more often."""
    weights = [1 + template.count(";") ** 0.5 for template in templates]
    return varied(rng, rng.choices(templates, weights)[0])


def lines(block: str) -> tuple[str, ...]:
    return tuple(part.strip() for line in block.strip().splitlines() for part in line.split(" | "))


NOTATION = {
    "tan": lines(r"tan({a}) | tan {a} | tan({a} rad) | \tan({a}) | Tan({a})"),
    "log": lines(r"log_{b}({a}) | log{b}({a}) | log {b}({a}) | \log_{{{b}}}({a}) | log({a}, {b})"),
    "+": lines("{a} + {b} | {a}+{b} | ({a} + {b}) | {a} ＋ {b} | {a}+ {b}"),
    "−": lines("{a} - {b} | {a}-{b} | ({a} - {b}) | {a} − {b} | {a} – {b} | {a} - {b}"),
    "×": lines(
        r"""
        {a} * {b} | {a}*{b} | {a} × {b} | {a}×{b} | {a} x {b} | {a}x{b} | {a} · {b} | {a} X {b}
        {a} \times {b} | {a} \cdot {b} | ({a})({b}) | ({a} * {b}) | {a} * {b}
        """
    ),
    "÷": lines(
        r"""
        {a} / {b} | {a}/{b} | {a} ÷ {b} | {a}÷{b} | {a} \div {b} | \frac{{{a}}}{{{b}}}
        ({a} / {b}) | {a} / {b}
        """
    ),
    "^": lines(
        "{a}^{b} | {a} ^ {b} | {a}**{b} | {a} ** {b} | pow({a}, {b}) | {a}^{{{b}}} | {a}^({b})"
    ),
    "sin": lines(r"sin({a}) | sin {a} | sin({a} rad) | \sin({a}) | Sin({a}) | sin({a} radians)"),
    "cos": lines(r"cos({a}) | cos {a} | cos({a} rad) | \cos({a}) | Cos({a}) | cos({a} radians)"),
    "√": lines(r"sqrt({a}) | √{a} | √({a}) | \sqrt{{{a}}} | sqrt {a} | Sqrt({a}) | math.sqrt({a})"),
    "exp": lines(
        r"exp({a}) | e^{a} | e^({a}) | e**{a} | \exp({a}) | e^{{{a}}} | Exp({a}) | e ^ {a}"
    ),
    "ln": lines(r"ln({a}) | ln {a} | log({a}) | \ln({a}) | Ln({a}) | math.log({a}) | log {a}"),
}

PHRASES = {
    "tan": lines("the tangent of {a} | the tangent of {a} radians | tan of {a}"),
    "log": lines(
        "log base {b} of {a} | the logarithm of {a} to base {b} | the base-{b} log of {a}"
    ),
    "+": lines(
        """
        {a} plus {b} | the sum of {a} and {b} | {a} added to {b} | the total of {a} and {b}
        {a} increased by {b} | {b} more than {a} | {a} and {b} added together | {a} PLUS {b}
        {a} and {b} combined | the result of adding {a} and {b} | {a} plus {b}
        """
    ),
    "−": lines(
        """
        {a} minus {b} | the difference between {a} and {b} | {b} subtracted from {a} | {a} less {b}
        {a} decreased by {b} | {b} less than {a} | {a} take away {b} | {a} reduced by {b}
        {b} taken from {a} | the result of subtracting {b} from {a} | {a} MINUS {b} | {a} minus {b}
        """
    ),
    "×": lines(
        """
        {a} times {b} | the product of {a} and {b} | {a} multiplied by {b} | {a} lots of {b}
        {a} groups of {b} | the result of multiplying {a} by {b} | {a} TIMES {b} | {a} times {b}
        """
    ),
    "÷": lines(
        """
        {a} divided by {b} | the quotient of {a} and {b} | {a} over {b} | the ratio of {a} to {b}
        {a} split into {b} equal parts | the result of dividing {a} by {b} | {a} DIVIDED BY {b}
        the number of times {b} goes into {a} | {a} shared equally among {b} | {a} divided by {b}
        """
    ),
    "^": lines(
        """
        {a} to the power of {b} | {a} raised to the power {b} | {a} to the {b}th power
        {a} raised to {b} | the {b}th power of {a} | {a} to the {b} | {a} with the exponent {b}
        """
    ),
    "sin": lines("the sine of {a} | the sine of {a} radians | sin of {a} | sine {a}"),
    "cos": lines("the cosine of {a} | the cosine of {a} radians | cos of {a} | cosine {a}"),
    "√": lines("the square root of {a} | root {a} | the sqrt of {a} | square root of {a}"),
    "exp": lines("e to the power of {a} | the exponential of {a} | e raised to {a} | e to the {a}"),
    "ln": lines(
        "the natural logarithm of {a} | the natural log of {a} | ln of {a} | the log of {a}"
    ),
}

IDIOMS = lines(
    r"""
    {a}% of {b} :: {a}/100*{b} | {a} percent of {b} :: {a}/100*{b} | {a}% * {b} :: {a}/100*{b}
    {a} * {b}% :: {a}*({b}/100) | {a} per cent of {b} :: {a}/100*{b} | {n}/{m} of {a} :: {n}/{m}*{a}
    {a} increased by {n}% :: {a}+{n}/100*{a} | {n}% off {a} :: {a}-{n}/100*{a} | half of {a} :: {a}/2
    a third of {a} :: {a}/3 | twice {a} :: 2*{a} | double {a} :: 2*{a} | triple {a} :: 3*{a}
    {a} squared :: {a}^2 | the square of {a} :: {a}^2 | {a} cubed :: {a}^3 | {a}² :: {a}^2 | {a}³ :: {a}^3
    the cube root of {a} :: {a}^(1/3) | the reciprocal of {a} :: 1/{a} | the cube of {a} :: {a}^3
    the average of {a} and {b} :: ({a}+{b})/2 | the mean of {a}, {b} and {c} :: ({a}+{b}+{c})/3
    the sum of {a}, {b} and {c} :: {a}+{b}+{c} | the product of {a}, {b} and {c} :: {a}*{b}*{c}
    the total of {a}, {b}, {c} and {d} :: {a}+{b}+{c}+{d} | {a}({b} + {c}) :: {a}*({b}+{c})
    {a} mod {b} :: {a} mod {b} | {a} % {b} :: {a} mod {b} | {a} modulo {b} :: {a} mod {b}
    the remainder of {a} divided by {b} :: {a} mod {b} | {n}π :: {n}*π | π + {a} :: π+{a} | e + {a} :: e+{a}
    the remainder when {a} is divided by {b} :: {a} mod {b} | {a} * e :: {a}*e | π/{a} :: π/{a}
    e*π :: e*π | π-e :: π-e | e/{a} :: e/{a} | {a}-e :: {a}-e | π^{n} :: π^{n} | {n}^e :: {n}^e
    sin({g}°) :: sin({g}°) | cos({g}°) :: cos({g}°) | tan({g}°) :: tan({g}°) | sin {g}° :: sin({g}°)
    cos {g}° :: cos({g}°) | sin({g} degrees) :: sin({g}°) | the cosine of {g} degrees :: cos({g}°)
    the tangent of {g} degrees :: tan({g}°) | the sine of {g} degrees :: sin({g}°) | tan {g}° :: tan({g}°)
    sin(π/{n}) :: sin(π/{n}) | cos({n}π) :: cos({n}*π) | tan(π/{n}) :: tan(π/{n}) | sin({a}π) :: sin({a}*π)
    cos({n}π/{m}) :: cos({n}*π/{m}) | tan({a}π) :: tan({a}*π) | -({a} + {b}) :: -({a}+{b})
    """
)
"""Each is its wording, then its formula. `{n}` and `{m}` are small, and `{g}` is an angle."""

EQUATIONS = lines(
    r"""
    {e} = {r} | {e} = {r} | {e} = {r} | {e} = {r} | {e}={r} | {e} ≈ {r} | {e} is {r}
    {e} equals {r} | {e} is equal to {r} | {e} gives {r} | {e} comes to {r} | {e} makes {r}
    So, {e} = {r} | The value of {e} is {r} | ${e} = {r}$ | \[ {e} = {r} \] | x = {e} = {r}
    The result of {e} is {r} | Total: {e} = {r} | {e} is approximately {r} | {e} -> {r}
    {e} <produces;results in;gets you;works out to;works out as;amounts to;evaluates to;leaves;returns;should be;would be;gives us;comes out at;is exactly;will give you> {r}
    <By;After;On;From> {e}, <we get;you get;one obtains;you end up with;we arrive at;you land on;we find;I have> {r}
    Therefore, {e} = **{r}** | We get {e} = {r} | The answer to {e} is {r} | {e} == {r}
    """
)
QUESTIONS = lines(
    """
    What is {e}? | What's {e}? | what is {e}? | How much is {e}? | Calculate {e}. | Compute {e}.
    Work out {e}. | Find {e}. | Can you tell me {e}? | Evaluate {e}. | What does {e} equal?
    {e} = ? | {e}? | Please give me {e}. | Q: What is {e}? | Quick, what's {e}? | whats {e}?
    <hi;ok;yo;Hello;Um;So;Right;Sorry;Alright>, <what's;what is;how much is;gimme;do> {e}<?;.; please?; pls.;!>
    {e} <is what;equals what;makes what;comes to how much;would be what;gives which number>? | {e}, <please.;go!;anyone?>
    <Do you know;Any idea about;I wonder about;Help me with;How about;Could you do;Bet you can't do> {e}?
    <Determine;State;Report;Figure out;Show me;Write down;Kindly provide;Return;Name> {e}.
    I need to know {e}. | Solve: {e} = ? | What do you get for {e}? | What is the value of {e}?
    """
)
UNFINISHED_QUESTIONS = lines("{e} | {e} = | what is {e} | calculate {e} | {e}= | What is {e}")
ANSWERS = lines(
    """
    Answer: {r} | The answer is {r} | A: {r} | Answer is {r} | It is {r} | That's {r}
    The result is {r} | Result: {r} | It comes to {r} | The answer is: {r} | That would be {r}
    """
)
FOLLOW_UPS = lines(
    """
    . | . So the answer is {same}. | . This is about {x}. | . That is all. | , which we keep.
    . Therefore, the result is {same}. | . Check: {same} is right. | . Next, take {x}.
    """
)

NO_CALL = lines(
    r"""
    The bridge opened in {year}, and it is {x} metres long. | Call me on {x} after {n}:30.
    On {n}/{n}/{year} we met in room {x}. | Chapter {n}, page {x}, line {y}. | Let x = {x} and y = {y}.
    The score was {n}-{n} at half time, and {n}-{n} at the end. | From {year}-{year} it had {x} members.
    1. Mix {x} g of flour. 2. Add {y} ml of water. 3. Bake for {n} minutes. | n = {x}, k = {y}, i = {z}
    {x} rounded to the nearest ten is {y}. | {x} km = {y} miles | {n} hours is {x} minutes.
    The numbers are {x}, {y} and {z}. | Version {n}.{n} came out in {year}. | {who} is {n} years old.
    What year did the war end? It ended in {year}. | How many legs does a spider have? It has {n}.
    {who} has {x} {things} and {y} friends. What is the weather like? It is {n} degrees.
    Which is larger, {x} or {y}? The answer is {z}. | The price went from ${x} to ${y} in {year}.
    width = {x}; height = {y}; depth = {z} | I have {x} {things}. How many do I have? You have {y}.
    """
)
OUT_OF_REACH = lines(
    """
    arcsin({x}) | sinh({x}) | arctan({x}) | {n}! | gcd({x}, {y}) | max({x}, {y}) | {n}x + {y} | x + {x}
    {x} // {y} | the factorial of {n} | lcm({x}, {y}) | {n} choose {n} | floor({x} / {y}) | {n}y - {n}x
    the least common multiple of {x} and {y} | {x} in binary | the median of {x}, {y} and {z} | abs({x})
    {x} rounded to {n} places | {x} miles in km | f({x}) | {n}a + {n}b | cot({x}) | {x} xor {y}
    """
)
"""What the network cannot compute. The switch stays off."""

TOPICS = lines(
    """
    the Moon | Rome | volcanoes | the piano | football | the Second World War | bees | coffee
    the Internet | Mount Everest | sleep | Shakespeare | the Olympics | bread | Python | the Nile
    electric cars | chess | dinosaurs | the human heart | Japan | rainbows | the Titanic | jazz
    """
)
SMALL_TALK = lines(
    """
    Tell me about {topic}. | Give me 3 facts about {topic}, with dates. | Write a poem on {topic}.
    How old is {topic}? | List the top 5 things to know about {topic}. | In 1990, {topic}
    """
)
"""Prompts whose replies the model writes itself, as text in which the switch stays off."""
