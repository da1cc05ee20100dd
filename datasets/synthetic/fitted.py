"""Traits fitted to summary statistics of real corpora. docs/synthetic.md says how."""

from samehand.datasets.synthetic.traits import Trait

# The columns are Trait's fields in order, all but the median in hundredths: median, person,
# session, sample, noise, context, habit, drift, steady, uneven, skew, tail, learning, change,
# lean, first, second.
TABLE = """
cmu       key.hold        89.6  21   6   5  12   8  16   7  16  20 -10  11  -2   2 -53 -76  65
cmu       key.latency      179  29   6   7  16  38  22  12  17  30  40  24  11   2  22  76  65
aalto     key.hold         105  20   0   4  20  22  15   0  15  32  -7   4  -1   2   8  78   1
aalto     key.latency      189  36   0   4  23  30  31   0  13  50  28  15  -1   1 -18  76 -22
aalto     key.typo      0.0404  85   0 111   0   0   0   0   0   0   0   0   0  21  13  16  98
kmt       key.hold         116  23   0   5  15  21  14   0  27  33  -2   4   2   2 -46  66 -12
kmt       key.latency      252  49   0   8  27  52  45   0  25   0  30  27  17   9  10  66 -54
kmt       key.digit        505  42   0   0  42  62  42   0  28  50  10  17  13   2  29  54 -63
kmt       key.typo      0.0141  83   0 148   0   0   0   0   0   0   0   0  33  15 -11 -38 -22
kmt       mouse.pace       404  14   0   8  45   6  18   0  28  20 -14   8   3   5  12  45 -33
kmt       mouse.reach     96.5  70   0   0 170   0   0   0  62   0 -33  20  -7  18   5  42  77
kmt       mouse.slope    0.799  47   0   0 200   0   0   0  28   0 -15  -9 -27   0  60   0  69
kmt       mouse.rise     0.525  22   0   0  74   0   0   0  17   0   1  -2   8   0 -34 -57 -49
kmt       mouse.bow     0.0999  41   0   0 132   0   0   0  17   0 -19  10  11  17  10 -17 -39
kmt       mouse.tremor   0.159  25   0   0   0   0   0   0  70   0 -80  50   0   0 -34 -73  -7
kmt       mouse.rest       179  97   0   0 193   0   0   0   0   0 -56  50  28  42  33 -65   0
kmt       mouse.before     244  76   0  15  42   0   0   0  56   0  23  17  13   5 -60  87 -11
kmt       mouse.hold       174  36   0  13   5   0   0   0  70   0 -26  50   5   3 -29  78 -17
kmt       mouse.after     1510 158   0   0 200   0   0   0  12   0  22 -14  21   3 -60  89  -3
kmt       mouse.click     2.47  85   0  53   0   0   0   0   0   0   0   0 -50  22  30  39  64
kmt       mouse.double  0.0325 133   0   0   0   0   0   0   0   0   0   0 -50   0 -51  26  63
kmt       mouse.right   0.0109  80   0   0   0   0   0   0   0   0   0   0 -50   0  60  18  75
kmt       mouse.stall    0.192  45   0  25   0   0   0   0   0   0   0   0   5  10  -3  50 -34
sapimouse mouse.pace       276  15   6   0  29   6   3   1  12   0 -11  22   1   4 -44   8 -47
sapimouse mouse.reach      660  42  22  35 109   0   0   0  42   0 -80  50   1  10 -36  28  72
sapimouse mouse.slope    0.419  19  15  14 112   0   0   0   0   0  -1  20   4  22  57 -12  32
sapimouse mouse.rise     0.492  22   6   0  53   0   0   0   9   0  22   6   1   4 -33 -85   5
sapimouse mouse.bow     0.0796  29  13   4 102   0   0   0  16   0  11  20  -1   6 -13 -71 -12
sapimouse mouse.tremor  0.0726  43   7   1  11   0   0   0  70   0  80 -15   1   0  31  60 -36
sapimouse mouse.rest        95  12  78  77  64   0   0   0  70   0 -14  21  10  41  52  -9 -30
sapimouse mouse.before    63.1  51  19   8  68   0   0   0  28   0 -18  16   6  10  38  89  -3
sapimouse mouse.hold      80.5  23   9   9  18   0   0   0  37   0   1  22   0   0  10  34 -29
sapimouse mouse.after       94  48  18  13 109   0   0   0  26   0 -46 -15   5   6  45  90  22
sapimouse mouse.click     2.49  29   1   0   0   0   0   0   0   0   0   0  -8  13 -28 -29  67
sapimouse mouse.double   0.433  28   2  22   0   0   0   0   0   0   0   0   3   4 -50  62  35
sapimouse mouse.right     0.27   0   0   0   0   0   0   0   0   0   0   0  -3  26  60  -7 -26
sapimouse mouse.stall    0.052  33  12  16   0   0   0   0   0   0   0   0   2   4 -21  18 -54
balabit   mouse.pace       582  13  12  10  56   8   7   0   6   8  -9   9  -1   0   0  37 -79
balabit   mouse.reach      120  23  26  41 200   0   0   0  16   0 -41 -13   2   5   0 -23  24
balabit   mouse.slope     0.96  15  16  45 158   0   0   0   8   0  -4  18  -2   0   0   2 -57
balabit   mouse.rise     0.551   8   6   3  76   0   0   0  15   0  -3   4   0   0   0 -66  11
balabit   mouse.bow      0.115  20  18  26 150   0   0   0   7   0 -66  50  -1   4   0  64  38
balabit   mouse.tremor   0.214  42  18   7  18   0   0   0  70   0 -21   3   0   1   0  99   1
balabit   mouse.rest       211  36  14  17 158   0   0   0   0   0 -19  23   0   0   0 -93 -24
balabit   mouse.before   0.828 179  70  48 200   0   0   0   0   0  80 -15   2   0   0 -94  -3
balabit   mouse.hold        94  14   6  10  19   0   0   0  15   0   6  25   0   0   0 -48 -10
balabit   mouse.after      183  33  21  26  87   0   0   0  15   0  47   2   0   2   0  42 -58
balabit   mouse.click    0.544  42   0  48   0   0   0   0   0   0   0   0   0   6   0 -37 -14
balabit   mouse.double   0.125 113  62 196   0   0   0   0   0   0   0   0  12   5   0 -86 -11
balabit   mouse.right  0.00894 200 131   0   0   0   0   0   0   0   0   0  25   0   0 -97  15
balabit   mouse.stall    0.137  67  20  19   0   0   0   0   0   0   0   0   2   0   0  14  93
"""


def traits(corpus: str) -> dict[str, Trait]:
    rows = (line.split() for line in TABLE.strip().splitlines())
    return {
        name: Trait(float(median), *(int(figure) / 100 for figure in figures))
        for source, name, median, *figures in rows
        if source == corpus
    }
