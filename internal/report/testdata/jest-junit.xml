<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="4" failures="1" errors="0" time="0.313">
  <testsuite name="cart" errors="0" failures="1" skipped="1" time="0.12" tests="4">
    <testcase classname="cart adds" name="cart adds" time="0.002">
    </testcase>
    <testcase classname="cart adds" name="cart adds" time="0">
    </testcase>
    <testcase classname="cart sums" name="cart sums" time="0.002">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 4
Received: 3
    at Object.toBe (/repo/j/a.test.js:1:86)
    at Promise.finally.completed (/repo/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/repo/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/repo/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/repo/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/repo/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/repo/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/repo/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/repo/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/repo/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/repo/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/repo/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/repo/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/repo/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/repo/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="cart later" name="cart later" time="0">
      <skipped/>
    </testcase>
  </testsuite>
</testsuites>