"""Traits fitted to summary statistics of real corpora. docs/synthetic.md says how."""

from samehand.datasets.synthetic.traits import Trait

# The columns are Trait's fields in order, all but the median in hundredths: median, person,
# session, sample, noise, context, habit, drift, steady, uneven, skew, tail, learning, tempo.
TABLE = """
cmu       key.hold       86.3   20    6    5   12    8   15    7   16   20  -10   11   -2   -3
cmu       key.latency     193   29    7    7   16   41   22   12   16   30   40   25   11  100
aalto     key.hold        105   20    0    4   20   23   15    0   15   32   -7    4    0   23
aalto     key.latency     185   36    0    4   23   30   31    0   13   50   28   15   -1  100
aalto     key.typo     0.0448   85    0  109    0    0    0    0    0    0    0    0    0   -5
kmt       key.hold        117   22    0    5   15   20   14    0   27   33   -2    4    3   41
kmt       key.latency     280   50    0    9   26   50   46    0   26   10   32   27   16  100
kmt       key.digit       552   42    0    0   42   62   42    0   28   50   11   16   13   92
kmt       key.typo     0.0129   91    0  141    0    0    0    0    0    0    0    0   34  -26
kmt       mouse.pace      369   18    0   11   55    9   20    0   29   25  -10    2    4  100
kmt       mouse.reach    99.3   63    0   15  159    0    0    0   53    0  -21   21   -3   49
kmt       mouse.rise    0.523   24    0   11   73    0    0    0   18    0    0   -3    8  -45
kmt       mouse.bow     0.104   42    0   18  131    0    0    0   15    0  -14    8   11   11
kmt       mouse.tremor  0.157   26    0    0    0    0    0    0   70    0  -80   50   -1  -74
kmt       mouse.rest      214  101    0    0  179    0    0    0    6    0  -25   46   26  -41
kmt       mouse.before    245   72    0   23   42    0    0    0   56    0   22   14   12   70
kmt       mouse.hold      172   36    0   13    5    0    0    0   70    0  -20   50    5   71
kmt       mouse.after  1.32e+03  133    0    0  200    0    0    0   21    0   21  -15   21   80
kmt       mouse.click    1.94   75    0   58    0    0    0    0    0    0    0    0  -53   40
kmt       mouse.double 0.0277   61    0    0    0    0    0    0    0    0    0    0  -68   56
kmt       mouse.right  0.0226   67    0    0    0    0    0    0    0    0    0    0  -72   75
kmt       mouse.stall   0.194   44    0   27    0    0    0    0    0    0    0    0    5   32
sapimouse mouse.pace      259   16    6    1   33    6    5    3   13    8  -12   20    1  100
sapimouse mouse.reach     830   55   26   54  118    0    0    0   41    0  -80   50   -1  -11
sapimouse mouse.rise    0.479   22    6    0   53    0    0    0    9    0   22    6    1  -39
sapimouse mouse.bow    0.0788   25   13    3  102    0    0    0   18    0   11   20   -2   -3
sapimouse mouse.tremor 0.0741   46    8    0    9    0    0    0   64    0   80  -11    1   11
sapimouse mouse.rest     95.7    0   83   83   64    0    0    0   70    0  -15   22   12  -78
sapimouse mouse.before   66.9   49   21   11   69    0    0    0   27    0  -16   15    5   22
sapimouse mouse.hold     80.6   24    9    9   18    0    0    0   36    0    1   22    0   22
sapimouse mouse.after     103   49   18   13  110    0    0    0   26    0  -44  -15    5   28
sapimouse mouse.click    2.34   30    8    0    0    0    0    0    0    0    0    0   -8   -6
sapimouse mouse.double  0.419   29    4   22    0    0    0    0    0    0    0    0    3   -8
sapimouse mouse.right    0.27    0    4    0    0    0    0    0    0    0    0    0   -2   66
sapimouse mouse.stall    0.05   33   12   16    0    0    0    0    0    0    0    0    2   -8
kmt       key.hold        117   22    0    5   15   20   14    0   27   33   -2    4    3   41
kmt       key.latency     280   50    0    9   26   50   46    0   26   10   32   27   16  100
kmt       key.digit       552   42    0    0   42   62   42    0   28   50   11   16   13   92
kmt       key.typo     0.0129   91    0  141    0    0    0    0    0    0    0    0   34  -26
kmt       mouse.pace      369   18    0   11   55    9   20    0   29   25  -10    2    4  100
kmt       mouse.reach    99.3   63    0   15  159    0    0    0   53    0  -21   21   -3   49
kmt       mouse.rise    0.523   24    0   11   73    0    0    0   18    0    0   -3    8  -45
kmt       mouse.bow     0.104   42    0   18  131    0    0    0   15    0  -14    8   11   11
kmt       mouse.tremor  0.157   26    0    0    0    0    0    0   70    0  -80   50   -1  -74
kmt       mouse.rest      214  101    0    0  179    0    0    0    6    0  -25   46   26  -41
kmt       mouse.before    245   72    0   23   42    0    0    0   56    0   22   14   12   70
kmt       mouse.hold      172   36    0   13    5    0    0    0   70    0  -20   50    5   71
kmt       mouse.after  1.32e+03  133    0    0  200    0    0    0   21    0   21  -15   21   80
kmt       mouse.click    1.94   75    0   58    0    0    0    0    0    0    0    0  -53   40
kmt       mouse.double 0.0277   61    0    0    0    0    0    0    0    0    0    0  -68   56
kmt       mouse.right  0.0226   67    0    0    0    0    0    0    0    0    0    0  -72   75
kmt       mouse.stall   0.194   44    0   27    0    0    0    0    0    0    0    0    5   32
balabit   mouse.pace      550   16   11   10   57    7    6    0    4    7   -5   10   -2  100
balabit   mouse.reach     114   22   27   41  200    0    0    0   15    0  -40  -11    1  -58
balabit   mouse.rise    0.548    9    5    4   76    0    0    0   15    0   -2    4    0  -57
balabit   mouse.bow     0.109   24   19   26  152    0    0    0    7    0  -28   33   -1  -13
balabit   mouse.tremor  0.213   39   19    6   15    0    0    0   49    0  -23   26    1   78
balabit   mouse.rest      211   29   14   15  161    0    0    0    0    0  -13   19    1  -54
balabit   mouse.before 10 50 20 20 100 0 0 0 20 0 30 0 0 -50
balabit   mouse.hold     94.5   13    6   10   19    0    0    0   15    0    6   26    0  -10
balabit   mouse.after     175   37   20   25   88    0    0    0   15    0   46    3   -1   60
balabit   mouse.click   0.562   38    0   48    0    0    0    0    0    0    0    0   -1  -15
balabit   mouse.double  0.114   91   55  162    0    0    0    0    0    0    0    0    7  -72
balabit   mouse.right  0.0106  196   98    0    0    0    0    0    0    0    0    0   18 -100
balabit   mouse.stall   0.138   60   20   18    0    0    0    0    0    0    0    0    0  -39
"""


def traits(corpus: str) -> dict[str, Trait]:
    rows = (line.split() for line in TABLE.strip().splitlines())
    return {
        name: Trait(float(median), *(int(figure) / 100 for figure in figures))
        for source, name, median, *figures in rows
        if source == corpus
    }
