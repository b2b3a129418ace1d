"""One-step stories built from parts, so that the heads meet each schema in many settings.

A schema is a story with slots, and a scene fills them. All of it is model-written.
"""

from dataclasses import dataclass

from .wording import lines


@dataclass(frozen=True)
class Genre:
    slots: tuple[str, ...]
    scenes: tuple[str, ...]
    """Each holds a value for every slot, between commas."""
    schemas: tuple[str, ...]


_HAD = (
    "<had;held;started with;began with;counted;opened with;once had;listed;contained;was home to>"
)
_OPENING = (
    f"<{{place}} {_HAD} {{a}} {{items}};There were {{a}} {{items}} in {{place}};"
    "At first, {a} {items} were in {place};{a} {items} were counted at {place}>."
)
_THEN = "<;;;Then ;Later ;Overnight, ;Soon ;By noon ;After that, ;That week ;Since then, >"
_NOW = (
    "How many <{items} ;><are there now;does {place} have now;are there at the end;does that make>"
)
_STOCKS = Genre(
    ("place", "items", "came", "went"),
    lines(
        """
        the library, books, <were donated;were returned>, <were lent out;went missing;were borrowed>
        the pond, ducks, <landed;swam over;hatched>, <flew off;waddled away;migrated>
        the stadium, fans, <came in;arrived;turned up>, <went home;walked out;left early>
        the tram, riders, <boarded;got on;climbed in>, <got off;stepped out;alighted>
        the warehouse, crates, <were delivered;came in>, <were shipped;were damaged;were hauled off>
        the club, members, <joined;signed up;enrolled>, <quit;resigned;dropped out>
        the car park, cars, <pulled in;parked;drove in>, <drove away;were towed;pulled out>
        the farm, sheep, <were born;were bought>, <were sold;escaped;wandered off>
        the bakery, loaves, <were baked;came out of the oven>, <were sold;burned;were eaten>
        the inbox, emails, <arrived;came in>, <were deleted;were archived>
        the garden, roses, <were planted;bloomed>, <wilted;were picked;were dug up>
        the factory, workers, <were hired;were recruited>, <retired;were laid off;moved away>
        the aquarium, fish, <were put in;were introduced>, <died;were moved out;were released>
        the hotel, guests, <checked in;showed up>, <checked out;departed;cancelled>
        the race, runners, <entered;registered late>, <withdrew;gave up;were disqualified>
        the museum, paintings, <were acquired;were gifted>, <were stolen;were auctioned;were loaned out>
        the hive, bees, <emerged;flew in>, <swarmed off;perished>
        the channel, followers, <subscribed;were gained>, <unsubscribed;were blocked>
        the village, residents, <moved in;settled there>, <emigrated;were evacuated;moved out>
        the shelter, dogs, <were rescued;were brought in>, <were adopted;ran away;found homes>
        the freezer, ice cubes, <were frozen;were dropped in>, <melted;were used;were taken out>
        the army, soldiers, <enlisted;were drafted>, <deserted;were captured;were sent home>
        the forest, pines, <sprouted;grew>, <were felled;burned down;blew over>
        the airport, planes, <touched down;flew in>, <took off;were diverted>
        the queue, customers, <lined up;joined it>, <were served;gave up waiting>
        the kitchen, plates, <were ordered;were unpacked>, <broke;cracked;were thrown out>
        the archive, files, <were uploaded;were created>, <were erased;were shredded;expired>
        the cave, bats, <roosted there;came back>, <fled;vanished;flew out>
        the college, students, <were admitted;transferred in>, <graduated;were expelled>
        the harbour, boats, <docked;sailed in>, <set sail;sank;cast off>
        """
    ),
    lines(
        f"""
        {_OPENING} {_THEN}<another {{b}};{{b}} more;{{b}};{{b}} {{items}};a further {{b}};{{b}} new ones> {{came}}. <{_NOW};How many <{{items}} ;>in <all;total>;What is the new <total;count;number>;How many {{items}} <altogether;are there>>? :: {{a}}+{{b}}
        {_OPENING} {_THEN}<{{b}};{{b}};{{b}} of them;{{b}} {{items}}> {{went}}. <{_NOW};How many <{{items}} ;><are left;remain;remained;are still there;were left behind;are there still>;What is the new <count;number>>? :: {{a}}-{{b}}
        {_OPENING} {_THEN}{{b}} <;of them >{{went}}. How many <{{items}} ;><did not;were not;are left;stay;does {{place}} keep>? :: {{a}}-{{b}}
        <In {{year}};In the spring;Last week;On Friday;Yesterday>, {{a}} {{items}} <{{came}};{{went}}>. <In {{later}};In the autumn;This week;On Sunday;Today>, <it was {{b}};{{b}} more did;so did {{b}} others;the figure was {{b}}>. <How many <{{items}} ;><is that in all;were there over both;does that come to;altogether>;What is the <sum;overall number;combined count>>? :: {{a}}+{{b}}
        {{place}} {_HAD} {{b}} {{items}}. Some more {{came}}, and now there are {{a}}. How many <are new;is the increase;extra are there>? :: {{a}}-{{b}}
        {{place}} {_HAD} {{a}} {{items}}. <Only {{b}} are left;Now it has {{b}};The number fell to {{b}}>. How many {{went}}? :: {{a}}-{{b}}
        {{place}} <has room for;needs;can take;wants> {{a}} {{items}}. <So far it has;It already has;There are now> {{b}}. How many <more <can it take;does it need;are wanted>;are missing;is it short by>? :: {{a}}-{{b}}
        <Every day;Each day;Daily>, {{a}} {{items}} <{{came}};{{went}}>. This <went on;continued;lasted> for {{b}} days. How many <{{items}} ;><was that;in all;over the period>? :: {{a}}*{{b}}
        """
    ),
)
_PARTS = Genre(
    ("whole", "items", "first", "second"),
    lines(
        """
        the theatre, seats, the balcony, the stalls | the school, pupils, the junior section, the senior section
        the zoo, animals, the north enclosure, the south enclosure | the train, travellers, the front carriage, the rear carriage
        the office, desks, the ground floor, the top floor | the album, songs, side A, side B
        the island, people, the coast, the interior | the company, staff, the Leeds branch, the York branch
        the shop, shoes, the window, the stockroom | the choir, singers, the left side, the right side
        the ranch, cattle, the upper field, the lower field | the exam, questions, the written part, the oral part
        the castle, rooms, the keep, the gatehouse | the laptop, photos, one folder, the other folder
        the fleet, trucks, the city depot, the rural depot | the camp, tents, the meadow, the riverbank
        the cellar, bottles, the oak rack, the steel rack | the prison, inmates, the old block, the new block
        the street, lamps, the odd side, the even side | the lab, samples, the fridge, the cabinet
        """
    ),
    lines(
        """
        {first} <has;holds;contains;accounts for;takes;keeps> {a} {items}. {second} <has;holds;contains;takes;keeps> <{b};{b} {items};another {b}>. <How many {items} <does {whole} <have;hold;contain>;are in {whole};are there <in all;between them;overall;>;do both have>;What is the <total;number of {items}> for {whole}>? :: {a}+{b}
        There are {a} {items} in {first}. <In {second} there are {b};{second} adds {b};{b} are in {second}>. How many <{items} ;><is that;are in {whole};are there together;in both>? :: {a}+{b}
        {whole} <has;holds;contains> {a} {items}<; in all; in total>. <{b} <are in;belong to> {first};{first} <has;takes> {b} of them>. How many <are in {second};are elsewhere;are not in {first};make up the rest>? :: {a}-{b}
        {first} <has;holds> {a} {items}. {second} <has;holds> <;only >{b}. <How many more <{items} ;>does {first} have;How many fewer are in {second};What is the <difference;gap>>? :: {a}-{b}
        {first} <has;holds> {a} {items}. {second} <has;holds> {b} <more;more than that;extra>. How many <{items} ;>are in {second}? :: {a}+{b}
        {first} <has;holds> {a} {items}. {second} <has;holds> {b} <fewer;less than that>. How many <{items} ;>are in {second}? :: {a}-{b}
        {first} <has;holds> {a} {items}. {second} <has;holds> {b} times <as many;that number>. How many <{items} ;>are in {second}? :: {a}*{b}
        """
    ),
)
_SIZES = Genre(
    ("first", "second", "measures", "unit", "greater", "less"),
    lines(
        """
        the whale, the shark, weighs, kg, heavier, lighter | the river, the canal, runs for, km, longer, shorter
        the lake, the well, goes down, metres, deeper, shallower | the jet, the glider, flies at, mph, faster, slower
        the sofa, the stool, costs, dollars, dearer, cheaper | the oak, the birch, has lived, years, older, younger
        the oven, the grill, is at, degrees, hotter, cooler | the road, the path, measures, feet across, wider, narrower
        the kite, the drone, is up at, feet, higher, lower | the estate, the park, covers, acres, larger, smaller
        the drum, the flute, reaches, decibels, louder, quieter | the film, the play, lasts, minutes, longer, shorter
        the red parcel, the other one, is, grams, heavier, lighter | the first jump, the second, was, cm, farther, shorter
        the duke, his cousin, is worth, crowns, richer, poorer | one plank, the next, is, mm thick, thicker, thinner
        """
    ),
    lines(
        """
        {first} {measures} {a} {unit}. {second} {measures} {b} {unit}. <How much {greater} is {first};How much {less} is {second};By how much is {first} {greater};How much {greater} is the former;What is the difference;By how much do they differ>? :: {a}-{b}
        {second} {measures} {b} {unit}. {first} {measures} {a} {unit}. <How much {greater} is {first};How much {less} is {second}>? :: {a}-{b}
        {first} {measures} {a} {unit}. {second} {measures} {b} {unit}. <What do they come to together;What is the total for both;How much is that combined>? :: {a}+{b}
        {second} {measures} {a} {unit}. {first} is {b} {unit} {greater}. What is the figure for {first}? :: {a}+{b}
        {first} {measures} {a} {unit}. {second} {measures} {b} {unit}. How many times {greater} is {first}? :: {a}/{b}
        """
    ),
)
_AMOUNTS = Genre(
    ("began", "unit", "gained", "lost", "amount"),
    lines(
        """
        {who} had, dollars, <{who} earned;A friend paid back;{who} won>, <{who} spent;A fine cost;{who} lent out>, money
        the account held, pounds, <{who} deposited;Interest brought in;A refund put back>, <{who} withdrew;The bank charged;Rent took>, balance
        the barrel held, gallons, <Rain brought;{who} poured in>, <{who} drained;A crack let out;The horses drank>, water
        the phone had, MB free, <A clean-up freed;{who} bought>, <An update used;A video took up>, space
        {who} scored, points, <A bonus gave;The next round brought>, <A penalty cost;The judge docked>, score
        the balloon was at, metres, <It rose;It climbed>, <It sank;It descended;It dropped>, height
        the silo stored, tonnes, <A lorry tipped in;The farmer brought>, <Mice ate;The mill took;Damp spoiled>, grain
        the jacket cost, dollars, <Tax came to;Postage was;The price rose by>, <A coupon took off;The discount was>, price
        the calf weighed, kg, <It gained;It put on>, <It lost;It shed>, weight
        the fund raised, francs, <A sponsor gave;A raffle contributed;{other} chipped in>, <Expenses ate up;It paid out>, sum
        the roll had, yards, <{who} sewed on;{who} wove>, <{who} snipped off;A dress used>, cloth
        the debt was, dollars, <{who} borrowed;Fees piled on>, <{who} repaid;The lender forgave>, debt
        """
    ),
    lines(
        """
        {began} {a} {unit}. {gained} <{b};{b} {unit};{b} more;another {b}>. <What is the {amount} <now;after that;in the end>;How much <is there now;is that in all;does that make>;What does it come to>? :: {a}+{b}
        {began} {a} {unit}. {lost} <{b};{b} {unit}>. <What is the {amount} <now;after that;in the end>;How much <is there now;is left;remains;is still there>;What is the remaining {amount}>? :: {a}-{b}
        """
    ),
)
_TASKS = Genre(
    ("task", "unit", "did", "undone"),
    lines(
        """
        the trail, miles, <walked;covered;hiked>, to go | the puzzle, pieces, <placed;fitted>, unplaced
        the series, episodes, <watched;seen>, unwatched | the fence, panels, <painted;done>, unpainted
        the course, lessons, <completed;attended>, ahead | the loan, instalments, <paid;settled>, unpaid
        the pile, essays, <marked;graded>, unmarked | the staircase, steps, <climbed;gone up>, to climb
        the list, chores, <ticked off;got through>, to do | the order, parcels, <sent;wrapped>, outstanding
        the swim, laps, <swum;managed>, to swim | the raffle, tickets, <sold;handed out>, unsold
        """
    ),
    lines(
        """
        {task} <has;is;consists of;comes to;is made up of;totals> {a} {unit}. {who} has <already ;;>{did} <{b};{b} of them;{b} {unit};{b} so far>. How many <{unit} ;><are {undone};are still {undone};remain;are left;are not yet done>? :: {a}-{b}
        {who} has {did} {b} {unit}. {task} <has;is> {a} {unit}. How many <{unit} ;><are {undone};remain;more are needed>? :: {a}-{b}
        {who} has {did} {a} {unit} of {task}. <Another {b} are;There are {b}> {undone}. How many {unit} <does {task} have;are there in all>? :: {a}+{b}
        {task} <has;is> {a} {unit}. {who} gets through {b} <a day;each day;daily>. How many days <does it take;are needed>? :: {a}/{b}
        """
    ),
)
_GROUPS = Genre(
    ("group", "groups", "holds", "items", "keeper", "lot"),
    lines(
        """
        carton, cartons, <holds;contains>, eggs, the grocer, stock | shelf, shelves, <carries;fits>, jars, the pantry, store
        hen, hens, <lays;gives>, eggs, the farm, yield | coach, coaches, <seats;carries>, tourists, the firm, capacity
        vine, vines, <grows;yields>, grapes, the vineyard, crop | table, tables, <seats;takes>, diners, the cafe, capacity
        necklace, necklaces, <needs;uses>, beads, the jeweller, total | floor, floors, <has;contains>, flats, the block, total
        cow, cows, <gives;supplies>, pints of milk, the dairy, output | pallet, pallets, <carries;is loaded with>, bricks, the yard, load
        bouquet, bouquets, <has;is made of>, tulips, the florist, total | chapter, chapters, <has;includes>, exercises, the workbook, count
        bucket, buckets, <holds;is filled with>, kilos of sand, the builder, amount | cake, cakes, <needs;calls for>, grams of sugar, the cook, amount
        panel, panels, <generates;delivers>, watts, the roof, power | squad, squads, <has;fields>, players, the league, headcount
        flask, flasks, <holds;fits>, ml of oil, the chemist, volume | wagon, wagons, <hauls;carries>, tons of coal, the mine, cargo
        nest, nests, <shelters;has>, chicks, the cliff, population | tray, trays, <fits;bakes>, muffins, the canteen, batch
        curtain, curtains, <uses;requires>, metres of fabric, the tailor, length | disk, disks, <stores;holds>, gigabytes, the server, storage
        """
    ),
    lines(
        """
        <{keeper} has;There are;{who} counts;{keeper} uses> {a} {groups}. <Each;Every;One;A;A single;Each> {group} {holds} {b} {items}. <How many {items} <are there;is that;in all;altogether>;What is the <whole;total;full> {lot};How <large;great> is the {lot}>? :: {a}*{b}
        <Each;Every;One;A> {group} {holds} {a} {items}. <{keeper} has;There are;{who} gets> {b} {groups}. <How many {items} <are there;is that;in all;does that give>;What is the <whole ;total ;>{lot}>? :: {a}*{b}
        <{keeper} has;There are;{who} has;{keeper} must handle> {a} {items}. <Each;Every;One;A;A single> {group} {holds} {b}<; {items}>. How many {groups} <are needed;does that take;does that make;will be full;are there;is that enough for;can be made up>? :: {a}/{b}
        <Each;One;A> {group} {holds} {b} {items}. <{keeper} has;There are> {a} {items}. How many {groups} <are needed;is that;will be used>? :: {a}/{b}
        <{keeper} has;There are> {a} {items}. They are <spread;split;divided;distributed> <evenly;equally> <over;across;among;between> {b} {groups}. How many <per {group};does <each;one;a> {group} <get;have>;go to each>? :: {a}/{b}
        {keeper} has {b} {groups}. <Together;Between them;In all> they account for {a} {items}. <How many is that per {group};What is the average for one {group}>? :: {a}/{b}
        """
    ),
)
_RATES = Genre(
    ("doer", "does", "items", "period"),
    lines(
        """
        a pump, moves, litres, minute | a typist, types, words, minute | a cyclist, rides, km, hour
        a heart, makes, beats, minute | a loom, weaves, metres, day | a tap, drips, drops, hour
        a robot, welds, joints, shift | a snail, crawls, cm, hour | a heater, burns, logs, night
        {who}, puts aside, dollars, week | a mill, grinds, sacks, day | a wheel, does, turns, second
        a camera, shoots, frames, second | a tenant, pays, dollars, month | a horse, eats, kilos, week
        a glacier, advances, metres, year | a courier, delivers, parcels, day | a modem, sends, packets, second
        an oven, turns out, pizzas, hour | a well, supplies, barrels, day | a site, attracts, visitors, week
        """
    ),
    lines(
        """
        {doer} {does} {a} {items} <per;each;every;a;in one> {period}. <This goes on;That continues;It keeps going;The work lasts;It does so;It is kept running> for {b} {period}s. <How many {items} <is that;in all;does that make;result;are there by the end>;What is the total>? :: {a}*{b}
        {doer} {does} {a} {items} <per;each;every;a> {period}. How many <{items} ;><in;after;over> {b} {period}s? :: {a}*{b}
        {b} {period}s go by. In each, {doer} {does} {a} {items}. How many {items} <is that;in total>? :: {a}*{b}
        {doer} {does} {a} {items}. <This takes;That needs;It is done in> {b} {period}s. <How many <{items} ;><per;each;in one> {period};What is the <rate;pace>>? :: {a}/{b}
        {doer} {does} {b} {items} <per;each;every;a> {period}. The <target;job;aim> is {a} {items}. <How many {period}s <will it take;are needed>;How long does it take>? :: {a}/{b}
        """
    ),
)
_SHARING = Genre(
    ("pot", "unit", "taker", "takers"),
    lines(
        """
        an inheritance, dollars, heir, heirs | the loot, coins, pirate, pirates | the rent, francs, lodger, lodgers
        a grant, dollars, school, schools | the land, hectares, family, families | a bonus, yen, clerk, clerks
        the catch, kilos, fisherman, fishermen | the fare, pesos, rider, riders | the feed, grams, rabbit, rabbits
        the workload, hours, volunteer, volunteers | the profit, rupees, partner, partners | the soup, ml, guest, guests
        a relay, metres, athlete, athletes | the tips, dollars, waiter, waiters | the candy, pieces, child, children
        """
    ),
    lines(
        """
        {pot} <is;comes to;amounts to;totals> {a} {unit}. <It is <shared;split;divided;dealt out;parcelled out> <equally ;evenly ;fairly ;><among;between;by> {b} {takers};{b} {takers} <share it;take the same amount of it;split it evenly>>. <How much <does <each;one;a;every> {taker} <get;take;end up with>;is that each;per {taker}>;What is <each;one> {taker}'s <share;portion;cut>>? :: {a}/{b}
        {pot} of {a} {unit} is <shared by;handed to;split between;given evenly to> {b} {takers}. <How much <does <each;one;a> {taker} <get;have>;goes to each>;What is a single share>? :: {a}/{b}
        There are {b} {takers}. They <share;divide;split> {pot} of {a} {unit}<; equally>. How much <does each get;per {taker}>? :: {a}/{b}
        There are {a} {takers}. <Each;Every;One> {taker} <gets;is given;takes> {b} {unit}. How <much;large> is {pot}<; in all>? :: {a}*{b}
        """
    ),
)
GENRES = {
    _STOCKS: 6,
    _PARTS: 4,
    _SIZES: 2,
    _AMOUNTS: 3,
    _TASKS: 2,
    _GROUPS: 5,
    _RATES: 3,
    _SHARING: 2,
}
"""Each with how often it is drawn."""
