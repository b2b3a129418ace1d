"""Word problems for training, each as its text and then its formula. All are model-written."""

from .wording import lines

ONE_STEP = lines(
    """
    {who} has {a} {things}. {who} gets {b} more. How many {things} does {who} have now? :: {a}+{b}
    There are {a} {things} in a box. Another {b} are on the table. How many are there in all? :: {a}+{b}
    {who} spent ${a} on {things}. Lunch cost ${b}. How much did {who} spend? :: {a}+{b}
    A shop sold {a} {things} on Monday and {b} on Tuesday. What is the total sold? :: {a}+{b}
    {who} walked {a} km. After a rest, {who} walked another {b} km. How far is that altogether? :: {a}+{b}
    {who} gave away {a} {things}. There are still {b} left. How many were there at first? :: {a}+{b}
    I have {a} {things} and I buy {b} more. How many do I have? :: {a}+{b}
    {who} owns {a} {things}. {other} owns {b} {things}. How many do they own together? :: {a}+{b}
    {who} has {a} {things}. {other} has {b} more {things} than {who}. How many does {other} have? :: {a}+{b}
    In {year}, {a} {things} were made, and in {later}, {b} more. How many were made over both years? :: {a}+{b}
    A bus carries {a} people. At the next stop {b} get on. How many are on the bus now? :: {a}+{b}
    It rained {a} mm in the morning. It rained {b} mm at night. What was the combined rainfall? :: {a}+{b}
    {a} {things} are red. {b} {things} are blue. {c} {others} are red. How many {things} are there? :: {a}+{b}
    {who} found {a} {things}, {c} {others} and then {b} {things}. How many {things} were found? :: {a}+{b}
    A team scored {a} points in game 1 and {b} points in game 2. What is its total score? :: {a}+{b}
    {who} has {a} {things}. {who} gives away {b}. How many {things} are left? :: {a}-{b}
    {who} had ${a}. {who} spent ${b}. How much money remains? :: {a}-{b}
    Of {a} {things}, {b} were broken. How many were not? :: {a}-{b}
    {who} has {b} {things}. The goal is {a}. How many more are needed? :: {a}-{b}
    A tank holds {a} litres. {b} litres leak out. How much is left in it? :: {a}-{b}
    {who} sold {b} of the {a} {things}. How many does {who} still have? :: {a}-{b}
    I had {a} {things} and lost {b}. How many do I have? :: {a}-{b}
    {who} has {a} {things}. {other} has {b}. How many more {things} does {who} have than {other}? :: {a}-{b}
    {who} had {b} {things}. After buying some, {who} has {a}. How many were bought? :: {a}-{b}
    There were {a} {things}. Now there are {b}. How many were taken? :: {a}-{b}
    {who} has {a} {things}. {other} has {b} fewer. How many does {other} have? :: {a}-{b}
    A rope is {a} m long. {who} cuts off {b} m. How long is the rest? :: {a}-{b}
    In {year} a town had {b} people. By {later} it had {a}. By how much did it grow? :: {a}-{b}
    {who} has {a} {things} and {c} {others}. {other} takes {b} {things}. How many {things} remain? :: {a}-{b}
    A coat costs ${b}. {who} pays with ${a}. What is the change? :: {a}-{b}
    {who} buys {a} {things}. They cost ${b} each. What is the total cost? :: {a}*{b}
    There are {a} boxes. Each holds {b} {things}. How many {things} are there? :: {a}*{b}
    A field is {a} m long. It is {b} m wide. What is its area? :: {a}*{b}
    A train goes {a} km per hour. It runs for {b} hours. How far does it travel? :: {a}*{b}
    {who} makes {a} {things} a day. How many is that in {b} days? :: {a}*{b}
    Each ticket costs ${a}. How much do {b} tickets cost? :: {a}*{b}
    {who} has {a} {things}. {other} has {b} times as many. How many does {other} have? :: {a}*{b}
    A hall has {a} rows. Every row has {b} seats. How many seats are in the hall? :: {a}*{b}
    {who} earns ${a} an hour. {who} worked {b} hours. How much did {who} earn? :: {a}*{b}
    One sack weighs {a} kg. A cart holds {c} {others} and {b} sacks. What do the sacks weigh? :: {a}*{b}
    {who} gives {a} {things} to each of {b} friends. How many are given in all? :: {a}*{b}
    {who} has {a} {things}. They are shared equally among {b} friends. How many does each get? :: {a}/{b}
    {b} {things} cost ${a} in all. What is the price of each? :: {a}/{b}
    A car covers {a} km. The trip takes {b} hours. What is its average speed? :: {a}/{b}
    {who} has {a} {things}. A bag holds {b}. How many bags can be filled? :: {a}/{b}
    A bill is ${a}. It is split between {b} people. How much does each pay? :: {a}/{b}
    {who} reads {b} pages a day. The book has {a} pages. How many days does it take? :: {a}/{b}
    {things} cost ${b} apiece. {who} has ${a}. How many can {who} buy? :: {a}/{b}
    There are {a} pupils and {c} {others}. The pupils form {b} equal teams. How big is a team? :: {a}/{b}
    A plank is {a} cm long. It is sawn into {b} equal pieces. How long is one piece? :: {a}/{b}
    {b} machines made {a} {things}. How many is that per machine? :: {a}/{b}
    A class has {b} pupils. {a}% of them walk to school. How many walk? :: {a}/100*{b}
    """
)
TWO_STEPS = lines(
    """
    {who} had {a} {things}, got {b} more and gave away {c}. How many are left? :: {a}+{b}-{c}
    {who} had {a} {things}. {who} used {b}, then bought {c}. How many are there now? :: {a}-{b}+{c}
    {who} had ${a} and spent ${b} on {things} and ${c} on {others}. What is left? :: {a}-{b}-{c}
    {who} picked {a} {things}, {other} picked {b} and I picked {c}. How many in total? :: {a}+{b}+{c}
    {who} buys {a} packs of {b} {things} and {c} loose ones. How many is that? :: {a}*{b}+{c}
    There are {a} red and {b} blue boxes with {c} {things} each. How many {things}? :: ({a}+{b})*{c}
    {who} had {a} {things}, and {b} broke. The rest sell for ${c} each. How much is earned? :: ({a}-{b})*{c}
    {who} has {a} {things} and keeps {b}. The rest go into bags of {c}. How many bags? :: ({a}-{b})/{c}
    {a} boys and {b} girls form teams of {c}. How many teams are there? :: ({a}+{b})/{c}
    {who} has ${a} and buys {b} {things} at ${c} each. How much money is left? :: {a}-{b}*{c}
    {who} buys {a} {things} at ${b} each and {c} {others} at ${d} each. What is the bill? :: {a}*{b}+{c}*{d}
    {a} vans each make {b} trips with {c} {things}. How many are moved? :: {a}*{b}*{c}
    A stall had {a} {things} and sold {b}. It stacks the others {c} to a pile. How many piles? :: ({a}-{b})/{c}
    {who} brings {a} {things} and {other} brings {b}. Each is worth ${c}. What are they worth? :: ({a}+{b})*{c}
    A job needs {a} {things}. {who} has done {b}. Each takes {c} minutes. How long will the rest take? :: ({a}-{b})*{c}
    {who} fills {a} crates with {b} {things} each, and {c} are returned. How many stay? :: {a}*{b}-{c}
    {who} has {a} boxes of {b} {things}, to share among {c} friends. How many does each get? :: {a}*{b}/{c}
    {who} jogs {a} km on Monday and {b} km on Friday, at {c} km an hour. How many hours is that? :: ({a}+{b})/{c}
    """
)
DISTRACTIONS = lines(
    """
    <{who};{other};The owner;A neighbour> is {n} years old. | <It is;This was in;The story is set in> {year}.
    {other} lives at number {x}. | It is {n} o'clock. | There are also {x} {others}. | {other} has {x} {others}.
    The temperature is {n} degrees. | This happened on <May;June;March> {n}, {year}. | The school is {x} m away.
    {other} is in grade {n}. | {x} {others} lie nearby. | A dog barked {n} times. | The room number is {x}.
    {other} slept {n} hours. | Bus {x} goes past at {n}:15. | The shop opened in {year} and has {n} floors.
    {who} is {x} cm tall. | Nobody counted the {x} {others}. | {other} saw {x} birds and {n} cats. | Question {n}.
    <The building;The bridge;The custom;The map;The town hall> <was built in;goes back to;is from;was restored in> {year}.
    <{other};The manager;The mayor> was <born;elected;married> in {year}. | The alarm rang at {n}:<30;05;20;50>.
    <The time is;Lunch is at;A watch says;The news starts at;The meeting ends at> {n}:<00;10;25;40;55>.
    <The postcode;The password;The ticket number;The serial number;The licence plate;The locker code> is {x}.
    {other}'s <lucky;favourite;phone;seat;badge> number is {x}. | {other} takes size {n} shoes.
    <It is week {n} of term;This is season {n};We are on level {n};Today is July {n};It is round {n} of the cup>.
    <A song;A poem;The speech;A podcast;The manual> <lasts {x} seconds;has {x} lines;runs for {n} minutes>.
    <Meanwhile;Nearby;Elsewhere;Across the road;Overhead;Upstairs>, {x} <pigeons are cooing;ants march by;flags are flying;stars are out;candles burn;clouds drift past>.
    The wind <blows at {x} km/h;is force {n}>. | <Humidity;The battery;Turnout> is at {x}%. | It has rained for {n} days.
    The radio is tuned to {x}. | {other} is watching channel {n}. | A sign reads "Route {x}". | Flight {x} is late.
    {other} speaks {n} languages. | {other} has {n} <cousins;sisters;pets;hats;grandchildren>. | The cat weighs {n} kg.
    The <mountain;chimney;mast;cliff> <behind;in the distance;next door> is {x} <feet;metres> <high;tall>.
    The nearest <station;beach;city;pharmacy> is {x} <miles;km;steps> <away;off;to the north>.
    A <newspaper;stamp;coffee;haircut> costs {x} <cents;pence> these days. | The <wall;gate;door> has {n} coats of paint.
    {other} <sneezed;yawned;knocked;phoned;blinked> {n} times. | The <photo;video;post> got {x} likes.
    Someone <wrote;chalked;shouted;painted> the number {x}. | The <contract;rule;recipe;form> has {n} <clauses;steps;sections>.
    <By the way;Incidentally;For the record;Oddly;As it happens>, <a piano has {x} parts;{other} owns {x} {others};the lift stops at floor {n};the moon is {n} days old>.
    {other} <ranked;finished;came> number {n} in a <quiz;contest;poll>. | The <kettle;engine;fridge> is model {x}.
    {other} has been <waiting;awake;away;on holiday> for {n} <hours;days;weeks>. | See <page;figure;table;note> {n}.
    Last night {other} dreamed of {x} {others}. | <Platform;Gate;Aisle;Lane> {n} is closed. | The speed limit is {x}.
    A <poster;calendar;plaque;coin> <shows;bears;is marked with> the year {year}. | The <lawn;carpet;ceiling> is {n} years old.
    <Snow;Dust;Mud> lies {n} <inches;cm> deep. | The <band;orchestra;jury> next door has {n} members.
    {other} <drives a {year} van;moved here in {year};holds card {x};sits in row {n};rents unit {x}>.
    """
)
LEAD_INS = lines(
    """
    <First;Next;Then;Now;Finally>, <we ;>work out the <total;amount;number of {things};cost;rest>:
    To find how many {things} <there are;{who} has;are left;each gets>, we <calculate;compute;use the numbers given>:
    <So;Thus;Therefore,;This means;That gives;In all,> <{who} has;there are;we have;it is;the answer is>
    Step {n}: | {n}. | <Total;Remaining;Number of;New;Extra> {things} = | <Total cost;Time;Amount;Result> =
    Since {who} has {x} {things}, <we get;that is;this leaves;{other} has> | - {things}: | Substituting the values:
    """
)
"""What comes before an equation in a worked solution."""
NAMES = lines(
    """
    Ana | Ben | Chen | Dara | Eli | Fatima | Tom | Mary | Jack | Priya | Omar | Lucy | Mr. Hill | Sam
    the baker | my sister | a farmer | Kofi | Ines | the teacher | Hugo | Mei | Nadia | Ravi | Olga | Luis
    Grace | Yusuf | Emma | Noah | Aunt Jo | the coach | Zoe | Ivan | Leila | Marco | Tess | our neighbour
    """
)
THINGS = lines(
    """
    apples | books | marbles | coins | stamps | eggs | chairs | cards | pens | tiles | shells | cookies
    balloons | bricks | toy cars | oranges | stickers | bottles | flowers | nails | shirts | photos
    candles | crayons | peaches | magnets | ribbons | buttons | games | cupcakes | seeds | mugs | keys | nuts
    """
)
