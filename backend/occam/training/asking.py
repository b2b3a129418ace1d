"""Loose ways of asking for one operation, in the slots and choices of `wording`. Model-written."""

from .wording import lines

ACTIONS = {
    "+": lines(
        """
        add/adding {a} <and;to;with;onto;on top of> {b} | sum/totalling {a} <and;plus> {b} | combine/combining {a} <with;and> {b}
        increase/increasing {a} by {b} | boost/boosting {a} by {b} | top/topping up {a} with {b} | bump/bumping {a} up by {b}
        count/counting <on;up;forward> {b} from {a} | pool/pooling {a} and {b} | tack/tacking {b} onto {a}
        tally/tallying <up ;>{a} and {b} | add/adding <up;together> {a} and {b} | lump/lumping {a} and {b} together
        grow/growing {a} by {b} | take/taking {a} and <another;a further;an extra> {b} | move/moving {b} <up;higher;forward> from {a}
        increment/incrementing {a} by {b} | join/joining {a} and {b} into one total | throw/throwing {b} in with {a}
        """
    ),
    "−": lines(
        """
        subtract/subtracting {b} from {a} | take/taking {b} <away from;from;off;out of> {a} | knock/knocking {b} off {a}
        reduce/reducing {a} by {b} | decrease/decreasing {a} by {b} | count/counting <back;down> {b} from {a}
        drop/dropping <{b} from {a};{a} by {b}> | cut/cutting <{b} out of {a};{a} by {b}> | withdraw/withdrawing {b} from {a}
        shave/shaving {b} off {a} | diminish/diminishing {a} by {b} | decrement/decrementing {a} by {b} | strip/stripping {b} from {a}
        move/moving {b} <down;lower;back> from {a} | dock/docking {b} from {a} | lessen/lessening {a} by {b}
        take/taking {a} <minus;less;without> {b} | discount/discounting {a} by {b} | bring/bringing {a} down by {b}
        """
    ),
    "×": lines(
        """
        multiply/multiplying {a} <by;and;times;by> {b} | times/timesing {a} by {b} | magnify/magnifying {a} <{b}-fold;{b} times>
        take/taking {a} <sets;lots;groups;batches;rows;helpings> of {b} | repeat/repeating {a} <a total of ;>{b} times
        multiply/multiplying {a} and {b} together | form/forming the product of {a} and {b} | amplify/amplifying {a} {b} times over
        stretch/stretching {a} to {b} times its size | weight/weighting {a} by a multiplier of {b} | count/counting {a} {b} times
        """
    ),
    "÷": lines(
        """
        divide/dividing {a} <by;among;by;over;through> {b} | split/splitting {a} <by {b};{b} ways;into {b} parts;in {b}>
        share/sharing {a} <among;between;out to> {b} | break/breaking {a} into {b} <equal bits;even pieces;chunks>
        spread/spreading {a} evenly over {b} | divide/dividing {b} into {a} | partition/partitioning {a} into {b} portions
        distribute/distributing {a} across {b} | put/putting {a} over {b} | slice/slicing {a} into {b} equal slices
        form/forming the quotient of {a} <and;by> {b} | divvy/divvying {a} up among {b}
        """
    ),
    "^": lines(
        """
        raise/raising {a} to the <power {b};{b}th power;power of {b};exponent {b}> | take/taking {a} to the <power {b};{b}th>
        lift/lifting {a} to the exponent {b} | elevate/elevating {a} to {b} | give/giving {a} an exponent of {b}
        """
    ),
    "√": lines(
        "take/taking the <square root;root;sqrt;radical> of {a} | root/rooting {a} | unsquare/unsquaring {a}"
    ),
    "ln": lines(
        "take/taking the <natural log;ln;natural logarithm;base-e log> of {a} | apply/applying ln to {a}"
    ),
    "sin": lines("take/taking the <sine;sin> of {a} | apply/applying sine to {a}"),
    "cos": lines("take/taking the <cosine;cos> of {a} | apply/applying cosine to {a}"),
    "exp": lines("raise/raising e to {a} | apply/applying <the exponential function;exp> to {a}"),
}
"""Each opens with its verb, as an order and as a gerund."""

ORDER_FRAMES = lines(
    """
    {do}. | {do}. | {do}! | <Please;Now;Just;Kindly;Quickly;plz;Go ahead and> {do}. | {do}<, please; for me; now>.
    <Can;Could;Would> you {do}? | <If;When;Suppose;Say> <you;I;we> {do}<,;.> what <is the result;comes out;do you have;happens;number is that>?
    What <do you get;do I end up with;is the answer;results> <if;when> you {do}? | I <want;need;would like> you to {do}.
    What <is the result of;comes of;do you get by;is the outcome of> {doing}? | Try {doing}.
    """
)
STATEMENT_FRAMES = lines(
    """
    {doing} <gives;produces;results in;gets you;makes;leads to;comes to;returns;gives us;brings you to;leaves you with;equals>
    <If;When;Once> <you;we;I> {do}, <the result is;you get;you have;that makes;you end up at;we obtain;it becomes;you arrive at>
    {do} <to get;and you get;and you have;and you land on;to obtain;for a result of;:>
    <After;By;On> {doing}, <we get;you are at;the number is;one finds;the value becomes>
    """
)
"""A value is due at the end of each."""

QUESTIONS = {
    "+": lines(
        """
        Begin with {a} and gain {b}. Where are you? | What do {a} and {b} <add up to;make;total;come to together>?
        Which number is {b} <above;more than;greater than;past> {a}? | plz add {a} n {b}. | ¿Cuánto es {a} más {b}?
        {a} and {b}, <what's the total;how much in all;sum>? | {a} <pluss;plsu;and then plus> {b}? | Combien font {a} plus {b}?
        """
    ),
    "−": lines(
        """
        Begin with {a} and lose {b}. Where are you? | How far is it from {b} up to {a}? | ¿Cuánto es {a} menos {b}?
        What must be added to {b} to reach {a}? | Which number is {b} <below;under;less than;short of;smaller than> {a}?
        How much <bigger;larger;more;greater;higher> is {a} than {b}? | How much <smaller;less;lower> is {b} than {a}?
        What is left <of;from> {a} <once;when;if> {b} is <gone;taken;spent>? | From {a}, <subtract;take;take away> {b}.
        By <what;what margin;how many> does {a} <beat;top;surpass;lead> {b}? | {a} <mins;minsu;subtract;takeaway> {b}?
        What is the <gap;drop;excess> from {a} down to {b}? | Combien font {a} moins {b}?
        """
    ),
    "×": lines(
        """
        Which number is {b} times as large as {a}? | Give me the product: {a} by {b}. | ¿Cuánto es {a} por {b}?
        Wie viel ist {a} mal {b}? | <What do;How much do> {a} <bundles;units;stacks;instances> of {b} <make;amount to>?
        {a} <tims;timez;multiply;multipled by;by> {b}? | What is the area of a {a} by {b} rectangle? | {a} at {b} each?
        """
    ),
    "÷": lines(
        """
        How <often;many times> does {b} <fit in;go into;fit into> {a}? | What times {b} gives {a}? | What fraction of {b} is {a}?
        How many {b}s are in {a}? | ¿Cuánto es {a} entre {b}? | {a} <divded by;divide;div by;devided by;out of> {b}?
        How <big;much> is <each;one;a single> <part;piece;portion> <if;when> {a} is <split;broken;divided> into {b}?
        What is the <ratio;proportion> of {a} to {b}? | {a} <for;between> {b} people, how much each? | Wie viel ist {a} durch {b}?
        """
    ),
    "^": lines(
        "What is power {b} of {a}? | The base is {a} and the <index;power> is {b}. What is the value? | {a} to the {b}?"
    ),
    "√": lines(
        """
        A square has area {a}. How long is its side? | Find the root of {a}. | Which number, squared, gives {a}?
        What <number ;>times itself <is;makes> {a}? | <sqrt;squareroot;sq root;sqaure root> <of ;>{a}?
        """
    ),
    "ln": lines(
        "To which power must e be raised to give {a}? | What is the logarithm, in base e, of {a}?"
    ),
    "sin": lines(
        "<An angle is;The angle measures;Let t be> {a}<; radians; rad>. What is its sine?"
    ),
    "cos": lines(
        "<An angle is;The angle measures;Let t be> {a}<; radians; rad>. What is its cosine?"
    ),
}

_MODULE = "<math.;Math.;torch.;numpy.;std::;mp.;tf.;;>"
CODE = {
    "+": lines(
        "<sum;plus;Plus;SUM;total;operator.add;addition>({a}, {b}) | {a} <⊕;✚;﹢> {b} | (+ {a} {b}) | {a} and {b} summed"
    ),
    "−": lines(
        "<minus;subtract;Subtract;diff;MINUS;difference>({a}, {b}) | {a} <‒;﹣;－;‐;➖> {b} | (- {a} {b}) | {a} with {b} taken out"
    ),
    "×": lines(
        r"<prod;times;multiply;PRODUCT;mult;Times>({a}, {b}) | {a} <⋅;✕;✖;＊;•;⨯;\ast;∙> {b} | (* {a} {b}) | {a} by {b} multiplied"
    ),
    "÷": lines(
        r"<quotient;divide;Divide;ratio;truediv>({a}, {b}) | {a} <／;⁄;➗;per;\over;:> {b} | (/ {a} {b}) | \<t;c>frac{{{a}}}{{{b}}}"
    ),
    "^": lines(f"{_MODULE}<pow;Pow;POW;expt>({{a}}, {{b}}) | {{a}} <↑;＾;pow> {{b}}"),
    "√": lines(f"{_MODULE}<sqrt;sqrt;SQRT;square_root>({{a}})"),
    "ln": lines(f"{_MODULE}<log;ln;LN>({{a}})"),
    "sin": lines(f"{_MODULE}<sin;sin;SIN;sine>({{a}})"),
    "cos": lines(f"{_MODULE}<cos;cos;COS;cosine>({{a}})"),
    "exp": lines(f"{_MODULE}<exp;exp;EXP>({{a}})"),
}
