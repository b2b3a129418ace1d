"""Questions and stories written one by one, with no schema behind them. All are model-written."""

from .wording import lines

QUESTIONS = {
    "+": lines(
        """
        {a} and {b} together <is;makes;comes to;would be> | <whats;wat is;wut is> {a} <plus;pls;pluz;add;and;+> {b}
        {a} with {b} <more;on top;added on;extra;thrown in> <is;makes;gives;comes out to> | total of {a} and {b} <pls;please;asap;thanks>
        I've got {a} and {b} here, what's that <all together;in total;added up;combined>? | sum <of ;>{a} & {b}<?; please;, go!>
        <Stick;Chuck;Slap;Pile;Pop;Put> {b} <on;onto;on top of> {a}<.; and tell me the total.; and you're at>
        <Would you be so kind as to;Be so good as to;The candidate shall;You are required to> <find the sum of;add;compute the total of;aggregate> {a} and {b}.
        The <sum;total;aggregate;combined value;grand total> of {a} and {b} <is;equals;works out at;must be;turns out to be>
        Start <at;from;with> {a}, <go up;climb;gain;add on;count up> {b}, <and you're at;where do you land?;what now?;and you get to>
        {a} <goes up;rises;grows;is raised;is increased> by {b}, <so it's now;what is it now?;ending at;to become>
        How much do {a} and {b} <make;add to;come to;total><?; between them?> | {a}, {b}. <Add them;Add em up;Sum them;Total>!
        What number <is {b} bigger than {a};exceeds {a} by {b};do I get with {a} and another {b}>? | <ad;addd;adding up> {a} <and;n;to> {b} <pls;=;is>
        """
    ),
    "−": lines(
        """
        <whats;wat is;wut is> {a} <minus;mines;minis;take away;less;-> {b} | {a} <less;without;short of;take off;down by> {b} <is;leaves;makes;would be>
        {a} <take away;minus;subtract;knock off> {b}, <what's left?;go!;quick!;leaves what?;how much is that?>
        <Remove;Chop;Slice;Trim;Lop;Snip;Pull> {b} <off;from;out of> {a}<.; and you're left with; and what remains?; and that leaves>
        <Would you be so kind as to;Be so good as to;The candidate shall;You are required to> <subtract {b} from {a};diminish {a} by {b};find the excess of {a} over {b}>.
        <When;If;Once> {b} is <subtracted;removed;taken away;taken off;knocked off> from {a}, <the remainder is;what is left?;we are left with;the result is;there remains>
        Start <at;from;with> {a}, <go down;fall;lose;count back;drop> {b}, <and you're at;where do you land?;what now?;and you get to>
        {a} <goes down;falls;shrinks;is cut;is reduced;drops> by {b}, <so it's now;what is it now?;ending at;to become>
        I <have;had;owe;started with> {a} and <lose;spend;pay;give up;use> {b}, <what's left?;so I'm down to;how much remains?;leaving me>
        <difference;diff> <of;between> {a} and {b}<?; pls; is> | <subract;substract;subtrct;minus> {b} from {a}<?; pls; =; for me.>
        What's <left;remaining;left over> <of;from> {a} after <taking out;losing;you take;subtracting> {b}? | The amount by which {a} is <above;more than> {b} is
        """
    ),
    "×": lines(
        """
        <whats;wat is;wut is> {a} <times;tiems;timse;x;by;*;mult> {b} | {a} <lots;groups;sets;packs;heaps> of {b} <is;makes;comes to;would be;is how many?>
        {a} <times;multiplied by;x> {b}, <go!;quick!;anybody?;how much is that?;what do you get?;that's>
        <Would you be so kind as to;Be so good as to;The candidate shall;You are required to> <find the product of {a} and {b};multiply {a} by {b};obtain {a} times {b}>.
        The <product;multiplication> of {a} <and;by;with> {b} <is;equals;works out at;must be;turns out to be>
        <When;If;Once> {a} is <multiplied;timesed;scaled up;blown up> by {b}, <the product is;what comes out?;it becomes;we have>
        {a} <taken;repeated;counted> {b} times<; over> <is;makes;is what?;gives> | {a}, {b}. <Multiply them;Times them;Product>!
        <product;prod> <of ;>{a} <and;&> {b}<?; pls; is> | <multipy;mulitply;multply;mult> {a} <by;and;with> {b}<?; pls; =; for me.>
        Make {a} {b} times <bigger;larger;as big>. | What's {b} times <as much as;the size of> {a}? | If one is {a}, <how much are {b} of them?;then {b} of them are>
        """
    ),
    "÷": lines(
        """
        <whats;wat is;wut is> {a} <divided by;over;div;dividedby;/;divied by> {b} | {a} <split;shared;cut;carved up;divvied up> <{b} ways;between {b};into {b}> <is;gives;is how much each?;comes to>
        {a} <over;divided by;div by> {b}, <go!;quick!;anybody?;how much is that?;what do you get?;that's>
        <Would you be so kind as to;Be so good as to;The candidate shall;You are required to> <find the quotient of {a} by {b};divide {a} by {b};apportion {a} among {b}>.
        The <quotient;division;ratio> of {a} <by;over;to> {b} <is;equals;works out at;must be;turns out to be>
        <When;If;Once> {a} is <divided;split evenly;shared out> by {b}, <the quotient is;what comes out?;each part is;we have>
        how many <times does {b} go in {a};{b}'s fit in {a};lots of {b} make {a};times can I take {b} out of {a}>? | {b} <goes;fits> into {a} how many times?
        <quotient;ratio> <of ;>{a} <and;to;by> {b}<?; pls; is> | <devide;divde;divid;div> {a} <by;over> {b}<?; pls; =; for me.>
        <Chop;Carve;Cut;Deal> {a} into {b} <equal;even;identical> <bits;pieces;piles;parts><.;. How big is each?; and each one is>
        """
    ),
    "^": lines(
        """
        <whats;wat is> {a} <to the;to the power;to the pwr of;pow;raised to;^> {b} | {a} <raised to the power of;to the exponent;to the power> {b} <is;equals;comes to;, go!>
        <Exponentiate;Power up> {a} <by;with exponent;to> {b}. | <Base;For base;Given base> {a}, <exponent;index;power> {b}<. Evaluate.;, what's the value?;, we get>
        <When;If> {a} is raised to <the power ;the exponent ;>{b}, <the result is;what comes out?;it becomes> | {a} multiplied by itself {b} times <is;is what?>
        """
    ),
    "√": lines(
        """
        <whats;wat is> <the ;><sqrt;root;square root;sqare root;sq rt> <of ;>{a} | The <positive ;principal ;non-negative ;>square root of {a} <is;equals;works out at;must be>
        <Which;What> <positive ;>number <multiplied by itself;when squared;times itself> <gives;equals;makes> {a}? | {a}<, square root it.; square rooted is; under the root sign is>
        <root;sqrt;square root> <of ;>{a}<, go!; pls;, quick!; anyone?> | The number whose square is {a} is
        """
    ),
}
OPENERS = lines(
    """
    ok so | hey | um | Quick one: | Here's a hard one: | Question: | lol ok | Excuse me, | Next: | Oi, | Alright smarty, | so like
    Dear assistant, | One more: | Test: | Hey computer, | I forgot my calculator. | My turn! | For my homework: | Try this: | yo
    """
)
CLOSERS = lines(
    "Thanks! | Go. | No rounding. | Be exact. | thx | Just the number. | Hurry! | Thank you. | Well? | cheers | ?? | Any idea?"
)

STORIES = lines(
    """
    A charity collected {a} tins in March. April's drive brought in {b}. How many tins did the drives gather? :: {a}+{b}
    {who}'s playlist had {a} tracks. {other} queued up {b} new ones. How long is the playlist now? :: {a}+{b}
    A hiker covered {a} miles before lunch. The afternoon stretch was {b} miles. What distance did she cover that day? :: {a}+{b}
    The empty crate weighs {a} kg. Its cargo weighs {b} kg. What does the loaded crate weigh? :: {a}+{b}
    A concert sold {a} tickets online. The box office shifted {b}. How many tickets went in total? :: {a}+{b}
    The plumber billed ${a} for parts. Labour was ${b}. What was the full invoice? :: {a}+{b}
    A reservoir held {a} megalitres. The storm delivered {b} megalitres. How much does it hold after the storm? :: {a}+{b}
    Volunteers planted {a} oaks along the river. They put {b} willows by the road. How many trees went into the ground? :: {a}+{b}
    {who} knitted {a} rows on the train. That evening {who} did {b}. How many rows has {who} knitted? :: {a}+{b}
    A probe was {a} km from Earth. It then travelled {b} km farther out. How far away is it? :: {a}+{b}
    The odometer showed {a} miles. A road trip put {b} miles on the car. What does it read now? :: {a}+{b}
    One hive produced {a} jars of honey. The hive beside it managed {b}. How many jars did the beekeeper get? :: {a}+{b}
    A flight lasts {a} minutes. The connecting flight takes {b} minutes. How long is {who} in the air? :: {a}+{b}
    The recipe uses {a} grams of flour. It also calls for {b} grams of oats. How much dry mix is that? :: {a}+{b}
    A cinema admitted {a} adults. {b} children came with them. How big was the audience? :: {a}+{b}
    {who} earns {a} a month. A raise of {b} is agreed. What is the new salary? :: {a}+{b}
    A sunflower stood {a} cm tall. Over the summer it grew by {b} cm. How tall did it end up? :: {a}+{b}
    The first draft had {a} footnotes. The editor inserted {b}. How many footnotes does it contain? :: {a}+{b}
    Divers recovered {a} coins on the first dive. A later dive turned up {b}. How many coins were salvaged? :: {a}+{b}
    Solar panels supplied {a} kWh. A wind turbine contributed {b} kWh. How much energy was generated overall? :: {a}+{b}
    The petition had {a} signatures at dawn. {b} people signed during the day. How many does it have by nightfall? :: {a}+{b}
    A postman delivered {a} letters in the village. On the farms he dropped off {b}. How many letters did he deliver? :: {a}+{b}
    A ranger spotted {a} deer in the valley. On the ridge she counted {b}. How many deer did she see? :: {a}+{b}
    The vet treated {a} cats this month, and {b} dogs as well. How many animals were treated? :: {a}+{b}
    A climber is at {a} metres. She ascends {b} metres. What altitude has she reached? :: {a}+{b}
    The hotel room costs ${a}. Breakfast is an extra ${b}. What will {who} pay? :: {a}+{b}
    A potter fired {a} bowls. {b} are still drying on the rack. How many bowls has she made? :: {a}+{b}
    A trawler landed {a} tonnes of cod. Its sister ship landed {b} tonnes. What was the joint catch? :: {a}+{b}
    The database stored {a} records. An import appended {b}. How many records does it store? :: {a}+{b}
    {who} collected {a} shells at the beach. {other} handed over {b} of her own. How many shells does {who} have? :: {a}+{b}
    A bakery made {a} rolls. By closing time customers had bought {b}. How many rolls were unsold? :: {a}-{b}
    The fuel tank held {a} litres. The journey burned {b}. How much fuel is in the tank? :: {a}-{b}
    A stadium seats {a}. Tonight {b} seats are occupied. How many are empty? :: {a}-{b}
    {who} had {a} in the bank. A bill for {b} went out. What is the balance? :: {a}-{b}
    A glacier was {a} metres long. It has retreated by {b} metres. How long is it today? :: {a}-{b}
    A marathon had {a} entrants. {b} never crossed the line. How many finished? :: {a}-{b}
    A drive can store {a} GB. Photos occupy {b} GB. How much space is free? :: {a}-{b}
    The budget was ${a}. The project used up ${b}. How much was not spent? :: {a}-{b}
    A candle was {a} mm high. {b} mm burned away overnight. What height is it in the morning? :: {a}-{b}
    The loaded lorry weighs {a} kg. Empty, it weighs {b} kg. How heavy is the load? :: {a}-{b}
    A nursery raised {a} seedlings. Frost killed {b}. How many survived? :: {a}-{b}
    The winner polled {a} votes. The runner-up got {b}. What was the winning margin? :: {a}-{b}
    A submarine is {a} m down. It rises {b} m. How deep is it now? :: {a}-{b}
    The summit is at {a} feet. The camp sits at {b} feet. How much climbing remains? :: {a}-{b}
    A bike is priced at ${a}. The sale knocks off ${b}. What does it cost in the sale? :: {a}-{b}
    A firm took in ${a}. Its costs ran to ${b}. What profit did it make? :: {a}-{b}
    A spool carried {a} metres of wire. The electrician used {b} metres. How much wire is on the spool? :: {a}-{b}
    A factory turned out {a} bulbs. Inspectors rejected {b}. How many passed? :: {a}-{b}
    The trip is {a} km in all. {who} has driven {b} km. How far is there to go? :: {a}-{b}
    A pharmacy stocked {a} doses. It dispensed {b}. How many doses are on the shelf? :: {a}-{b}
    The school invited {a} parents. {b} turned up. How many stayed away? :: {a}-{b}
    {who} wants a guitar that costs ${a}. The piggy bank holds ${b}. How much is {who} short? :: {a}-{b}
    A flock numbered {a} geese. {b} peeled off southward. How many fly on together? :: {a}-{b}
    A battery stored {a} watt-hours. The lamp drained {b}. What charge does it still hold? :: {a}-{b}
    The record stood at {a} seconds. {who} shaved {b} seconds off it. What is the new record? :: {a}-{b}
    A florist had {a} lilies. A wedding order took {b}. How many can she still sell? :: {a}-{b}
    The thermometer read {a} degrees. It cooled by {b} degrees. What does it read now? :: {a}-{b}
    A quarry had {a} tonnes of gravel. Builders carted away {b} tonnes. How much gravel is there now? :: {a}-{b}
    Last season the team let in {b} goals. This season it let in {a}. How many more is that? :: {a}-{b}
    An essay may have up to {a} characters. {who} has typed {b}. How many can still be added? :: {a}-{b}
    A cafe charges ${a} for a sandwich. An office orders {b} of them. What is the bill? :: {a}*{b}
    A swimming pool is {a} metres long. {who} swims {b} lengths. What distance does {who} swim? :: {a}*{b}
    A rug measures {a} feet along one side. The other side is {b} feet. How much floor does it cover? :: {a}*{b}
    A gym costs {a} a month. {who} stays a member for {b} months. What does the membership cost overall? :: {a}*{b}
    A tablet contains {a} mg of iron. The course is {b} tablets. How much iron is in the course? :: {a}*{b}
    A satellite circles the planet {a} times daily. The mission lasts {b} days. How many orbits does it complete? :: {a}*{b}
    Paving stones weigh {a} kg apiece. A patio needs {b} of them. What will they weigh? :: {a}*{b}
    A dollar buys {a} pesos. {who} changes {b} dollars. How many pesos does {who} receive? :: {a}*{b}
    Petrol is {a} cents a litre. {who} pumps {b} litres. How many cents is that? :: {a}*{b}
    A parade has {a} ranks. {b} marchers walk in every rank. How many people are marching? :: {a}*{b}
    A van burns {a} litres on each round. It does {b} rounds. How much diesel does it use? :: {a}*{b}
    A translator is paid {a} cents a line. The text has {b} lines. What is the fee? :: {a}*{b}
    A ship sails at {a} knots. It holds that speed for {b} hours. How many nautical miles does it cover? :: {a}*{b}
    A field gives {a} bushels an acre. The farmer sowed {b} acres. How much wheat can he expect? :: {a}*{b}
    A quiz awards {a} points for a right answer. {who} gets {b} right. What does {who} score? :: {a}*{b}
    A mosaic is {a} tiles across and {b} tiles down. How many tiles does it use? :: {a}*{b}
    A model is {a} cm long. The real ship is {b} times longer. How long is the ship? :: {a}*{b}
    A warehouse has {a} racks. Any rack can take {b} boxes. How many boxes can be stored? :: {a}*{b}
    An elephant drinks {a} litres a day. The herd has {b} elephants. How much does the herd drink daily? :: {a}*{b}
    A wheel rolls {a} cm with every turn. It turns {b} times. How far does it roll? :: {a}*{b}
    A campsite asks ${a} a night. The family stays {b} nights. What do they owe? :: {a}*{b}
    A share is worth ${a}. {who} holds {b} shares. What is the holding worth? :: {a}*{b}
    A caterer allows {a} grams of rice per guest. {b} guests are coming. How much rice should be cooked? :: {a}*{b}
    A conveyor fills {a} cans an hour. The shift is {b} hours long. How many cans does the shift fill? :: {a}*{b}
    The school buys {a} packets of chalk. There are {b} sticks to a packet. How many sticks does it get? :: {a}*{b}
    One step of the stairs rises {a} cm. The flight has {b} steps. How high does it go? :: {a}*{b}
    A lesson lasts {a} minutes. {who} books {b} lessons. How many minutes of teaching is that? :: {a}*{b}
    {who} seals {a} envelopes. Into each go {b} leaflets. How many leaflets are sent? :: {a}*{b}
    A dinner comes to ${a}. The {b} diners split it evenly. What does each owe? :: {a}/{b}
    A cyclist rode {a} km. She was in the saddle for {b} hours. How fast did she go on average? :: {a}/{b}
    A ribbon is {a} cm long. Bows take {b} cm each. How many bows can be tied? :: {a}/{b}
    A farm packs {a} peaches. They go {b} to a punnet. How many punnets are packed? :: {a}/{b}
    A car drove {a} miles. It used {b} gallons. How many miles did it do to the gallon? :: {a}/{b}
    A sack of rice costs ${a}. It weighs {b} kg. What is the price of a kilo? :: {a}/{b}
    A loan of ${a} is to be cleared. It is repaid in {b} identical payments. How large is a payment? :: {a}/{b}
    {a} delegates need transport. A minibus carries {b}. How many minibuses must be hired? :: {a}/{b}
    A pool takes {a} litres. The hose delivers {b} litres a minute. How long does filling take? :: {a}/{b}
    A plot has an area of {a} square metres. It is {b} metres wide. How long is it? :: {a}/{b}
    A striker scored {a} goals. He played {b} matches. What was his average per match? :: {a}/{b}
    A county has {a} inhabitants. It covers {b} square miles. What is its population density? :: {a}/{b}
    A file is {a} MB. It downloads at {b} MB a second. How many seconds will it need? :: {a}/{b}
    A teacher has {a} stickers. She hands them out evenly to {b} pupils. How many does a pupil receive? :: {a}/{b}
    A stack of paper is {a} mm thick. It has {b} sheets. How thick is a sheet? :: {a}/{b}
    {who} was paid ${a} for a job. It took {b} hours. What was the hourly rate? :: {a}/{b}
    A kennel has {a} kg of food. The dogs get through {b} kg a day. How long will it last? :: {a}/{b}
    A gardener has {a} bulbs. She sets them in {b} identical beds. How many go in a bed? :: {a}/{b}
    A brewer made {a} pints. A keg holds {b} pints. How many kegs can he fill? :: {a}/{b}
    A track is {b} metres round. The race is {a} metres. How many laps is it? :: {a}/{b}
    A fair took ${a} at the gate. Entry was ${b} a head. How many people came? :: {a}/{b}
    A dough weighs {a} grams. The baker shapes {b} equal buns from it. What does a bun weigh? :: {a}/{b}
    An expedition must cover {a} km. It has {b} days, all of equal length. How far must it go daily? :: {a}/{b}
    A metal block has a mass of {a} grams. Its volume is {b} cubic cm. What is its density? :: {a}/{b}
    A call centre got {a} calls. Its {b} agents answered equally many. How many did an agent take? :: {a}/{b}
    A librarian must shelve {a} volumes. {b} fit on a shelf. How many shelves will she need? :: {a}/{b}
    A cable is {a} metres long. It is cut into lengths of {b} metres. How many lengths are there? :: {a}/{b}
    {who} bought {b} identical lamps. The receipt says ${a}. What did one lamp cost? :: {a}/{b}
    """
)
DISTRACTIONS = lines(
    """
    {who} <once;recently;just> <read a book with {x} pages;ran {x} metres;counted {x} cars;climbed {x} stairs;won {n} medals;baked {n} pies>.
    <{who};{other}>'s <uncle;grandmother;cousin;dentist;landlord;brother> <keeps {n} goats;turned {x} last week;owns {x} records;has lived abroad since {year};collects maps and has {x}>.
    <A nearby;The local;An old;A famous;The neighbouring> <church;lighthouse;museum;castle;theatre;cafe;library> <has {x} windows;was founded in {year};stands {x} feet high;closes at {n};gets {x} visitors a year;has {n} doors>.
    <Earlier that day;That morning;The night before;On the way;At the weekend>, {other} <drank {n} cups of tea;passed {x} lamp posts;sent {x} messages;heard {n} sirens;solved {n} crosswords;walked {x} steps>.
    The <weather forecast;radio;paper;guidebook> <mentioned;predicted;reported;promised> <{n} days of sun;{x} mm of rain;a high of {x} degrees;a queue of {x} cars>.
    <There are;Someone noticed;You can see;Apparently there are> <{n} clouds in the sky;{n} crows on the fence;{x} bricks in the wall;{n} plants on the sill;{x} names in the phone book>.
    <{who};{other}> <has {n} siblings;was born in {year};has a {n}-year-old parrot;lives on floor {n};plays {n} instruments;woke up at {n};takes the number {x} bus;has visited {n} countries>.
    <The town;The city;The region;The street> <has {x} lampposts;was first mapped in {year};has {n} bridges;lies {x} metres above the sea;last flooded in {year}>.
    <A film;A match;A documentary;A concert> <on television;that evening;nearby> <ran for {x} minutes;started at {n};drew {x} viewers;was first shown in {year}>.
    <A passing;A parked;A delivery;A red> <truck;taxi;tram;van> <had {n} wheels;bore the number {x};honked {n} times;was made in {year}>.
    <In {year};Back in {year};Until {year}>, <the place looked quite different;{other} lived by the sea;winters were colder;nobody had heard of it>.
    <The Wi-Fi code;The order number;The page open on the desk;{other}'s high score;The jersey on the wall;The house opposite> is <number ;>{x}.
    """
)
