<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="2" failures="2" skipped="1" tests="6" time="0.050"><testcase classname="" name="tests.test_b" time="0.000"><error message="collection failure">ImportError while importing test module '/repo/tests/test_b.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
/usr/lib/python3.15/importlib/__init__.py:88: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
tests/test_b.py:1: in &lt;module&gt;
    import missing
E   ModuleNotFoundError: No module named 'missing'</error></testcase><testcase classname="tests.test_a.TestCart" name="test_total" time="0.001"><failure message="assert 3 == 4&#10; +  where 3 = total()">self = &lt;test_a.TestCart object at 0x7fc412e165d0&gt;

&gt;   def test_total(self): assert total() == 4
                          ^^^^^^^^^^^^^^^^^^^
E   assert 3 == 4
E    +  where 3 = total()

tests/test_a.py:4: AssertionError</failure></testcase><testcase classname="tests.test_a" name="test_n[a::b]" time="0.000" /><testcase classname="tests.test_a" name="test_later" time="0.000"><skipped type="pytest.skip" message="unconditional skip">/repo/tests/test_a.py:7: unconditional skip</skipped></testcase><testcase classname="tests.test_a" name="test_db" time="0.000"><failure message="assert 0">db = None

&gt;   def test_db(db): assert 0
                     ^^^^^^^^
E   assert 0

tests/test_a.py:13: AssertionError</failure></testcase><testcase classname="tests.test_a" name="test_db" time="0.000"><error message="failed on teardown with &quot;RuntimeError: still open&quot;">@pytest.fixture
    def db():
        yield
&gt;       raise RuntimeError("still open")
E       RuntimeError: still open

tests/test_a.py:12: RuntimeError</error></testcase></testsuite></testsuites>