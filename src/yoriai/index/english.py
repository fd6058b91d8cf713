"""English grammar that a stemmer does not know."""

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being between both but by can
    could did do does doing done during each for from had has have having he her here hers herself him himself his
    how i if in into is it its itself just me might more most much must my myself no nor not of off on once only or
    other our ours out over own same shall she should so some such than that the their theirs them themselves then
    there these they this those through to too under until up very was we were what when where which while who whom
    whose why will with would you your yours yourself i'm i've i'll i'd it's that's what's who's don't doesn't didn't
    isn't aren't wasn't can't you're we're they're""".split()  # noqa: SIM905
)

# Forms that are commonly another word too (left, saw, rose, found, lay, bit) are not listed.
_IRREGULAR = """become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought
    catch:caught choose:chose,chosen come:came deal:dealt dig:dug draw:drew,drawn drink:drank,drunk
    drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought fly:flew,flown
    forget:forgot,forgotten freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown
    hang:hung hear:heard hide:hid,hidden hold:held keep:kept know:knew,known lead:led learn:learnt lend:lent
    lose:lost make:made mean:meant meet:met pay:paid ride:rode,ridden run:ran say:said see:seen seek:sought sell:sold
    send:sent shoot:shot show:shown sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent stand:stood
    steal:stole,stolen swim:swam,swum take:took,taken teach:taught tell:told think:thought throw:threw,thrown
    understand:understood wake:woke,woken wear:wore,worn win:won write:wrote,written
    child:children foot:feet man:men mouse:mice tooth:teeth wife:wives woman:women"""

BASE_FORMS = {
    form: base for base, _, forms in (verb.partition(":") for verb in _IRREGULAR.split()) for form in forms.split(",")
}

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
