"""Test wording by a separate model run, which saw neither the training text nor any benchmark."""

from ..training.wording import lines

WORDING = {
    "+": lines("""ok so whats {a} and {b} all together
Would you be so kind as to total the figures {a} and {b}?
{a} pluss {b} pls
Stick {b} on top of {a} and tell me what it comes to!
If I start from {a} and go up by {b}, I land on
quick, tot up {a} and {b}
Bet you can't add {a} onto {b} without a calculator
The number that is {b} greater than {a} would be"""),
    "−": lines("""knock {b} off {a}, what've you got
Kindly state the balance once {b} has been deducted from {a}.
{a} mins {b}??
Oi, computer! {a} take away {b}!
Start at {a}, drop by {b}, and you end up at
can u subract {b} from {a} for me
Which number is {b} lower than {a}?
Here's mine: {a} less {b} leaves"""),
    "×": lines("""whats {a} lots of {b}
I should like to know the product obtained from {a} and {b}.
{a} tiems {b}
Go on then, times {a} by {b}!
Scale {a} by a factor of {b} and it becomes
mutliply {a} with {b} thx
My kid wants to know what {a} x {b} comes out to
Take {a} and {b}, multiply them together, and out pops"""),
    "÷": lines("""how many times does {b} go into {a}, exactly
Please supply the quotient, the dividend being {a} and the divisor {b}.
{a} devided by {b} is wat
Chop {a} into {b} equal bits! How big is each bit?
Share {a} evenly {b} ways and each share comes to
{a} over {b}, go
What would I have to multiply {b} by to get {a}?
umm i need {a} divded by {b} if thats ok"""),
    "^": lines("""whats {a} to the {b}
Please evaluate the power whose base is {a} and whose exponent is {b}.
{a} to teh powr of {b}, go!
Take {a}, raise it to the power {b}, and you wind up with"""),
    "√": lines("""gimme the sqaure root of {a}
Which non-negative number, when multiplied by itself, yields {a}?
root {a}, quick!
Pop {a} under a square root sign and out comes"""),
}

STORIES = lines("""A ferry had {a} passengers. At the pier {b} more boarded. How many are aboard now? :: {a}+{b}
{who} gave away {a} seedlings and still has {b}. How many were there to begin with? :: {a}+{b}
{who} scored {a} at pinball. {other} beat that by {b} points. What did {other} score? :: {a}+{b}
The choir sold {a} tickets online. It sold {b} at the door. How many tickets did it sell? :: {a}+{b}
A balloon hovers at {a} metres. The pilot lights the burner and it climbs {b} metres. How high is it now? :: {a}+{b}
The vet charged {a} dollars for the visit. The pills cost {b} dollars on top. What was the whole bill? :: {a}+{b}
A hive held {a} bees. A swarm of {b} flew off with the old queen. How many bees stayed? :: {a}-{b}
{who} has knitted {b} rows of a scarf. The pattern calls for {a}. How many rows are still to go? :: {a}-{b}
The lighthouse is {a} feet tall. The chapel is {b} feet tall. How much taller is the lighthouse? :: {a}-{b}
A lorry weighs {b} kg empty. Loaded with gravel, it weighs {a} kg. What does the gravel weigh? :: {a}-{b}
{who} bought a kettle for {b} euros. The cashier was handed {a} euros. How much change is due? :: {a}-{b}
{who} found {a} fossils. That is {b} more than {other} found. How many did {other} find? :: {a}-{b}
A vineyard has {a} rows. Every row is planted with {b} vines. How many vines grow there? :: {a}*{b}
{who} tunes pianos for {a} dollars an hour. Last month's jobs took {b} hours. How much did they bring in? :: {a}*{b}
A leaky pipe loses {a} litres a day. Nobody fixes it for {b} days. How much water is lost? :: {a}*{b}
A puppet is {a} cm tall. Its shadow is {b} times as tall. How tall is the shadow? :: {a}*{b}
The school hall is a rectangle {a} metres long. It is {b} metres wide. What is its floor area? :: {a}*{b}
Some pirates split a chest of coins evenly. Each of the {a} pirates got {b}. How many coins had it held? :: {a}*{b}
A band earned {a} pounds busking. Its {b} members take equal cuts. What does each get? :: {a}/{b}
Each tray holds {b} dumplings. {who} has folded {a} dumplings. How many trays will they fill? :: {a}/{b}
A night train covered {a} km. The trip lasted {b} hours. What was its average speed in km per hour? :: {a}/{b}
{who} ordered {b} identical doorknobs. The invoice came to {a} dollars. What did a doorknob cost? :: {a}/{b}
The stable has {a} kg of oats. The horses get through {b} kg daily. How many days will the oats last? :: {a}/{b}
{who} owns {a} comics. That is {b} times as many as {other} owns. How many does {other} own? :: {a}/{b}""")

DISTRACTIONS = lines("""{who} moved to the area in {year}.
Somewhere nearby, a dog barked {n} times.
The radio was playing a song from {year}.
{other} has a cousin who lives at number {x}.
It was just after {n} o'clock.
A passing van had {x} painted on its side.
{who} is the youngest of {n} children.
According to the morning paper, {x} people ran a marathon abroad.
By the way, {other} has {x} unread emails.
There were {n} pigeons dozing on a roof across the street.
{who} once won a raffle with ticket {x}.
The town museum, which nobody ever visits, owns {x} teaspoons.""")
