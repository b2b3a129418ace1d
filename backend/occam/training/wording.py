"""The wording of the synthetic training text. All of it is model-written.

`{a}` and `{b}` are operands in the order of the operation, so "subtract {b} from {a}" is a − b.
`{r}` is a computed number. `{x}`, `{y}` and `{z}` are numbers that nothing computes.
"""


def _lines(block: str) -> tuple[str, ...]:
    return tuple(part.strip() for line in block.strip().splitlines() for part in line.split(" | "))


NOTATION = {
    "+": _lines("{a} + {b} | {a}+{b} | ({a} + {b}) | {a} ＋ {b} | {a}+ {b}"),
    "−": _lines("{a} - {b} | {a}-{b} | ({a} - {b}) | {a} − {b} | {a} – {b} | {a} - {b}"),
    "×": _lines(
        r"""
        {a} * {b} | {a}*{b} | {a} × {b} | {a}×{b} | {a} x {b} | {a}x{b} | {a} · {b} | {a} X {b}
        {a} \times {b} | {a} \cdot {b} | ({a})({b}) | ({a} * {b}) | {a} * {b}
        """
    ),
    "÷": _lines(
        r"""
        {a} / {b} | {a}/{b} | {a} ÷ {b} | {a}÷{b} | {a} \div {b} | \frac{{{a}}}{{{b}}}
        ({a} / {b}) | {a} / {b}
        """
    ),
    "^": _lines(
        "{a}^{b} | {a} ^ {b} | {a}**{b} | {a} ** {b} | pow({a}, {b}) | {a}^{{{b}}} | {a}^({b})"
    ),
    "sin": _lines(r"sin({a}) | sin {a} | sin({a} rad) | \sin({a}) | Sin({a}) | sin({a} radians)"),
    "cos": _lines(r"cos({a}) | cos {a} | cos({a} rad) | \cos({a}) | Cos({a}) | cos({a} radians)"),
    "√": _lines(
        r"sqrt({a}) | √{a} | √({a}) | \sqrt{{{a}}} | sqrt {a} | Sqrt({a}) | math.sqrt({a})"
    ),
    "exp": _lines(
        r"exp({a}) | e^{a} | e^({a}) | e**{a} | \exp({a}) | e^{{{a}}} | Exp({a}) | e ^ {a}"
    ),
    "ln": _lines(r"ln({a}) | ln {a} | log({a}) | \ln({a}) | Ln({a}) | math.log({a}) | log {a}"),
}

PHRASES = {
    "+": _lines(
        """
        {a} plus {b} | the sum of {a} and {b} | {a} added to {b} | the total of {a} and {b}
        {a} increased by {b} | {b} more than {a} | {a} and {b} added together | {a} PLUS {b}
        {a} and {b} combined | the result of adding {a} and {b} | {a} plus {b}
        """
    ),
    "−": _lines(
        """
        {a} minus {b} | the difference between {a} and {b} | {b} subtracted from {a} | {a} less {b}
        {a} decreased by {b} | {b} less than {a} | {a} take away {b} | {a} reduced by {b}
        {b} taken from {a} | the result of subtracting {b} from {a} | {a} MINUS {b} | {a} minus {b}
        """
    ),
    "×": _lines(
        """
        {a} times {b} | the product of {a} and {b} | {a} multiplied by {b} | {a} lots of {b}
        {a} groups of {b} | the result of multiplying {a} by {b} | {a} TIMES {b} | {a} times {b}
        """
    ),
    "÷": _lines(
        """
        {a} divided by {b} | the quotient of {a} and {b} | {a} over {b} | the ratio of {a} to {b}
        {a} split into {b} equal parts | the result of dividing {a} by {b} | {a} DIVIDED BY {b}
        the number of times {b} goes into {a} | {a} shared equally among {b} | {a} divided by {b}
        """
    ),
    "^": _lines(
        """
        {a} to the power of {b} | {a} raised to the power {b} | {a} to the {b}th power
        {a} raised to {b} | the {b}th power of {a} | {a} to the {b} | {a} with the exponent {b}
        """
    ),
    "sin": _lines("the sine of {a} | the sine of {a} radians | sin of {a} | sine {a}"),
    "cos": _lines("the cosine of {a} | the cosine of {a} radians | cos of {a} | cosine {a}"),
    "√": _lines("the square root of {a} | root {a} | the sqrt of {a} | square root of {a}"),
    "exp": _lines(
        "e to the power of {a} | the exponential of {a} | e raised to {a} | e to the {a}"
    ),
    "ln": _lines(
        "the natural logarithm of {a} | the natural log of {a} | ln of {a} | the log of {a}"
    ),
}

ORDERS = {
    "+": _lines("Add {a} and {b}. | Add {b} to {a}. | Sum {a} and {b}. | Increase {a} by {b}."),
    "−": _lines("Subtract {b} from {a}. | Take {b} away from {a}. | From {a}, subtract {b}."),
    "×": _lines("Multiply {a} by {b}. | Multiply {a} and {b}. | Take {a} and multiply it by {b}."),
    "÷": _lines("Divide {a} by {b}. | How many times does {b} go into {a}? | Split {a} by {b}."),
    "^": _lines("Raise {a} to the power {b}. | Raise {a} to the {b}th power."),
    "√": _lines("Take the square root of {a}. | Which number, squared, gives {a}?"),
}

STORIES = {
    "+": _lines(
        """
        {who} has {a} {things} and gets {b} more. How many {things} does {who} have now?
        There are {a} {things} in a box and {b} on the table. How many are there in all?
        {who} spent ${a} on {things} and ${b} on lunch. How much did {who} spend?
        A shop sold {a} {things} on Monday and {b} on Tuesday. What is the total?
        {who} walked {a} km, rested, and walked another {b} km. How far is that altogether?
        After giving away {a} {things}, {who} still has {b}. How many were there at first?
        I have {a} {things} and I buy {b} more. How many do I have?
        """
    ),
    "−": _lines(
        """
        {who} has {a} {things} and gives away {b}. How many {things} are left?
        {who} had ${a} and spent ${b}. How much money remains?
        Of {a} {things}, {b} were broken. How many were not?
        {who} has {b} {things} but needs {a}. How many more are needed?
        A tank holds {a} litres. {b} litres leak out. How much is left in it?
        {who} sold {b} of the {a} {things}. How many does {who} still have?
        I had {a} {things} and lost {b}. How many do I have?
        """
    ),
    "×": _lines(
        """
        {who} buys {a} {things} at ${b} each. What is the total cost?
        There are {a} boxes with {b} {things} in each. How many {things} are there?
        A field is {a} m long and {b} m wide. What is its area?
        A train goes {a} km per hour for {b} hours. How far does it travel?
        {who} makes {a} {things} a day. How many is that in {b} days?
        Each ticket costs ${a}. How much do {b} tickets cost?
        """
    ),
    "÷": _lines(
        """
        {who} shares {a} {things} equally among {b} friends. How many does each get?
        {b} {things} cost ${a} in all. What is the price of each?
        A car covers {a} km in {b} hours. What is its average speed?
        {who} packs {a} {things} into bags of {b}. How many bags is that?
        A bill of ${a} is split between {b} people. How much does each pay?
        {who} reads {b} pages a day. How many days do {a} pages take?
        """
    ),
}
NAMES = _lines("Ana | Ben | Chen | Dara | Eli | Fatima | Tom | Mary | the baker | my sister")
THINGS = _lines("apples | books | marbles | coins | stamps | eggs | chairs | cards | pens | tiles")

EQUATIONS = _lines(
    r"""
    {e} = {r} | {e} = {r} | {e} = {r} | {e} = {r} | {e}={r} | {e} ≈ {r} | {e} is {r}
    {e} equals {r} | {e} is equal to {r} | {e} gives {r} | {e} comes to {r} | {e} makes {r}
    So, {e} = {r} | The value of {e} is {r} | ${e} = {r}$ | \[ {e} = {r} \] | x = {e} = {r}
    The result of {e} is {r} | Total: {e} = {r} | {e} is approximately {r} | {e} -> {r}
    Therefore, {e} = **{r}** | We get {e} = {r} | The answer to {e} is {r} | {e} == {r}
    """
)
QUESTIONS = _lines(
    """
    What is {e}? | What's {e}? | what is {e}? | How much is {e}? | Calculate {e}. | Compute {e}.
    Work out {e}. | Find {e}. | Can you tell me {e}? | Evaluate {e}. | What does {e} equal?
    {e} = ? | {e}? | Please give me {e}. | Q: What is {e}? | Quick, what's {e}? | whats {e}?
    I need to know {e}. | Solve: {e} = ? | What do you get for {e}? | What is the value of {e}?
    """
)
UNFINISHED_QUESTIONS = _lines("{e} | {e} = | what is {e} | calculate {e} | {e}= | What is {e}")
ANSWERS = _lines(
    """
    Answer: {r} | The answer is {r} | A: {r} | Answer is {r} | It is {r} | That's {r}
    The result is {r} | Result: {r} | It comes to {r} | The answer is: {r} | That would be {r}
    """
)
LEAD_INS = _lines(
    """
    To find it, we use {a} and {b}. | Sure! | Let's work it out step by step.
    We are given the numbers {a} and {b}. | The first number is {a} and the second is {b}.
    Step 1: write down {a}. Step 2: write down {b}. | Here is the calculation:
    """
)
FOLLOW_UPS = _lines(
    """
    . | . So the answer is {same}. | . This is about {x}. | . That is all. | , which we keep.
    . Therefore, the result is {same}. | . Check: {same} is right. | . Next, take {x}.
    """
)

NO_CALL = _lines(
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
OUT_OF_REACH = _lines(
    r"""
    {x} + {y} + {z} | {x} * {y} + {z} | {x} + {y} * {z} | ({x} + {y}) * {z} | {x} - {y} - {z}
    {x} * {y} * {z} | {x} / ({y} - {z}) | {x}+{y}-{z} | {x}*{y}/{z} | ({x}-{y})/{z} | {x}^{n} + {y}
    {x} - {y} + {z} - {n} | {x} × {y} − {z} | {x} + ({y} * {z}) | {n}^{n}^{n} | {x} / {y} / {z}
    {x} plus {y} times {z} | the sum of {x}, {y} and {z} | {x} minus {y} plus {z} | {x}+{y}+{z}
    sqrt({x} + {y}) | {x} + sqrt({y}) | {n} * sin({y}) | ln({x} / {y}) | sqrt({x}) * {y}
    tan({x}) | tan {x} | the tangent of {x} | sin({n}°) | cos({x}°) | sin({x} degrees) | arcsin({x})
    the cosine of {x} degrees | log10({x}) | log2({x}) | log_{n}({x}) | log {n}({x}) | sinh({x})
    log base {n} of {x} | {x} mod {y} | {x} % {y} | the remainder of {x} divided by {y} | {n}!
    {n}% of {x} | {n} percent of {x} | the average of {x} and {y} | gcd({x}, {y}) | max({x}, {y})
    the cube root of {x} | {x} squared | {x} cubed | half of {x} | twice {x} | {n}x + {y} | {x} // {y}
    """
)
"""Expressions that a one-layer network on two numbers cannot compute. The switch stays off."""

TOPICS = _lines(
    """
    the Moon | Rome | volcanoes | the piano | football | the Second World War | bees | coffee
    the Internet | Mount Everest | sleep | Shakespeare | the Olympics | bread | Python | the Nile
    electric cars | chess | dinosaurs | the human heart | Japan | rainbows | the Titanic | jazz
    """
)
SMALL_TALK = _lines(
    """
    Tell me about {topic}. | Give me 3 facts about {topic}, with dates. | Write a poem on {topic}.
    How old is {topic}? | List the top 5 things to know about {topic}. | In 1990, {topic}
    """
)
"""Prompts whose replies the model writes itself, as text in which the switch stays off."""
